//! The scalars that pass between a rule and a store.

/// Where every label starts: w = (`intercept`, 0, …, 0), P = diag(`intercept_variance`, v, …, v).
#[derive(Debug, Clone, Copy)]
pub(crate) struct Prior {
    pub intercept: f64,
    pub intercept_variance: f64,
    pub variance: f64,
}

/// A label's margin w·z, before any clipping, and its spread zᵀPz.
#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct Moments {
    pub margin: f64,
    pub spread: f64,
}

impl From<[f64; 2]> for Moments {
    fn from([margin, spread]: [f64; 2]) -> Self {
        Self { margin, spread }
    }
}

impl std::ops::Add for Moments {
    type Output = Self;

    #[inline(always)]
    fn add(self, other: Self) -> Self {
        Self { margin: self.margin + other.margin, spread: self.spread + other.spread }
    }
}

/// w ← w + `gain`·Pz, and then P⁻¹ ← P⁻¹ + `curvature`·zzᵀ.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Step {
    pub gain: f64,
    pub curvature: f64,
}
