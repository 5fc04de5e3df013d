//! Links from a margin Δ to the chance of a click, each given by a convex loss L.

use crate::base::choice;
use crate::base::{Result, ensure};

/// The exponential link's constants reach e^4R, which must stay finite.
const MAX_RADIUS: f64 = 100.0;

choice!(Link, "link", Logistic = "logistic", Square = "square", Exponential = "exponential");

/// Bounds on a link over the margins D = [−R, R].
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Constants {
    /// c′ ≥ L′²
    pub slope: f64,
    /// c″ ≤ L″
    pub curvature: f64,
    /// `c_L` ≥ p′
    pub lipschitz: f64,
}

#[inline]
pub fn sigmoid(margin: f64) -> f64 {
    let small = (-margin.abs()).exp();
    (if margin >= 0.0 { 1.0 } else { small }) / (1.0 + small)
}

pub fn logit(p: f64) -> f64 {
    (p / (1.0 - p)).ln()
}

impl Link {
    pub fn check_radius(self, radius: f64) -> Result<()> {
        let most = if self == Self::Square { 1.0 } else { MAX_RADIUS };
        ensure!(
            radius > 0.0 && radius <= most,
            "radius is {radius:?}: with the {} link it must be above 0 and at most {most}",
            self.name()
        );
        Ok(())
    }

    /// L(Δ)
    pub fn loss(self, margin: f64) -> f64 {
        match self {
            Self::Square => (1.0 - margin).powi(2) / 2.0,
            Self::Logistic => (-margin).max(0.0) + (-margin.abs()).exp().ln_1p(),
            Self::Exponential => (-margin).exp(),
        }
    }

    /// g(Δ) = −L′(Δ)
    pub fn descent(self, margin: f64) -> f64 {
        match self {
            Self::Square => 1.0 - margin,
            Self::Logistic => sigmoid(-margin),
            Self::Exponential => (-margin).exp(),
        }
    }

    /// p(Δ) = g(−Δ) / (g(Δ) + g(−Δ))
    pub fn probability(self, margin: f64) -> f64 {
        match self {
            Self::Square => f64::midpoint(1.0, margin).clamp(0.0, 1.0),
            Self::Logistic => sigmoid(margin),
            Self::Exponential => sigmoid(2.0 * margin),
        }
    }

    /// The Δ at which p(Δ) is `p`.
    pub(crate) fn margin_at(self, p: f64) -> f64 {
        match self {
            Self::Square => 2.0 * p - 1.0,
            Self::Logistic => logit(p),
            Self::Exponential => logit(p) / 2.0,
        }
    }

    /// `c_L`, which is p′(0) and so holds for any radius.
    pub fn lipschitz(self) -> f64 {
        if self == Self::Logistic { 0.25 } else { 0.5 }
    }

    pub fn constants(self, radius: f64) -> Constants {
        let curvature = match self {
            Self::Square => 1.0,
            Self::Logistic => sigmoid(radius) * sigmoid(-radius),
            Self::Exponential => (-radius).exp(),
        };
        Constants { slope: self.descent(-radius).powi(2), curvature, lipschitz: self.lipschitz() }
    }
}
