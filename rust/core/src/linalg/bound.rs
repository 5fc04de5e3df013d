//! From narrow bounds on a label's moments to a bound on its score. Rounding here may cost time,
//! and never a label: every error is covered by slack, and what is not a number bounds nothing.

use crate::rule::WidthParams;

/// Bounds are worked out for this many labels at a time.
pub(crate) const LANES: usize = 8;

/// And for up to this many rows, which share the loads.
pub(crate) const ROWS_IN_A_PASS: usize = 4;

/// No magnitude is narrowed to less, so that a product of two cannot underflow.
pub(crate) const TINY: f64 = 1e-15;

/// At least `magnitude`, less a rounding, as an f32.
#[inline(always)]
pub(crate) fn narrow(magnitude: f64) -> f32 {
    (if magnitude < TINY { TINY } else { magnitude }) as f32
}

/// A finite f32 or +∞ that is above `score` by more than any rounding of it.
pub(crate) fn round_up(score: f64) -> f32 {
    let bound = (score + 1e-6 * score.abs() + TINY) as f32;
    if bound.is_nan() { f32::INFINITY } else { bound.max(f32::MIN) }
}

#[derive(Clone, Copy)]
pub(crate) struct NarrowParams {
    radius: f32,
    factor: f32,
    cap: f32,
}

impl NarrowParams {
    pub fn new(params: &WidthParams) -> Self {
        let radius = narrow(params.radius);
        Self { radius, factor: narrow(params.factor), cap: narrow(params.cap) }
    }

    /// At least margin + `scale`·width.
    #[inline(always)]
    pub fn bound(self, margin: f32, spread: f32, scale: f32) -> f32 {
        // These comparisons turn NaN into the upper limit, and are one instruction each.
        let at_most = |value: f32, limit: f32| if value < limit { value } else { limit };
        let margin = at_most(margin, self.radius);
        let margin = if margin > -self.radius { margin } else { -self.radius };
        let bonus = scale * at_most(self.factor * spread.sqrt(), self.cap);
        at_most(margin + bonus + 1e-5 * (margin.abs() + bonus) + TINY as f32, f32::INFINITY)
    }
}
