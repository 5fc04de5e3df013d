//! From a label's spread and its shows to its width.

/// No label is boosted before the mean label has had this many shows.
const BOOST_START: f64 = 256.0;
/// Nor does any width grow before the horizon has passed this.
const GROWTH_START: f64 = 32.0;

/// ln(n + 256) and ln(n + 32), for a label with n shows.
#[derive(Debug, Clone, Copy)]
pub(crate) struct LogShows(pub [f64; 2]);

impl LogShows {
    pub const NONE: Self = Self([8.0 * std::f64::consts::LN_2, 5.0 * std::f64::consts::LN_2]);

    #[inline]
    pub fn of(shows: u64) -> Self {
        Self([BOOST_START, GROWTH_START].map(|start| (shows as f64 + start).ln()))
    }
}

/// A rule in one round: what turns any label's moments into its margin and width.
///
/// width = min((`factor`·boost + `growth`·ln(max(1, H / (n + 32))))·√q, `cap`), where
/// boost = 1 + ½·ln(max(1, n̄ / (n + 256))). Both bring back a good label that began with bad luck.
#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct WidthParams {
    /// Margins are clipped to ±`radius`.
    pub radius: f64,
    pub factor: f64,
    pub growth: f64,
    pub cap: f64,
    /// ln n̄ and ln H, each 0 while it is too small to widen any label.
    pub log_mean_shows: f64,
    pub log_horizon: f64,
}

impl WidthParams {
    /// The same with the boost and the growth, given n̄ and H.
    pub(super) fn widened(self, mean_shows: f64, growth: f64, horizon: f64) -> Self {
        let log_mean_shows = if mean_shows > BOOST_START { mean_shows.ln() } else { 0.0 };
        let log_horizon = if growth > 0.0 && horizon > GROWTH_START { horizon.ln() } else { 0.0 };
        Self { growth, log_mean_shows, log_horizon, ..self }
    }

    /// The same with neither.
    pub fn plain(self) -> Self {
        Self { growth: 0.0, log_mean_shows: 0.0, log_horizon: 0.0, ..self }
    }

    /// Whether all labels have the same factor, whatever their shows.
    pub fn is_plain(&self) -> bool {
        self.log_mean_shows == 0.0 && self.log_horizon == 0.0
    }

    #[inline(always)]
    pub fn margin(&self, raw: f64) -> f64 {
        raw.max(-self.radius).min(self.radius)
    }

    #[inline(always)]
    pub fn factor_at(&self, LogShows([boosted, grown]): LogShows) -> f64 {
        let boost = 1.0 + 0.5 * (self.log_mean_shows - boosted).max(0.0);
        self.factor * boost + self.growth * (self.log_horizon - grown).max(0.0)
    }

    #[inline(always)]
    pub fn width(&self, spread: f64, shows: LogShows) -> f64 {
        (self.factor_at(shows) * spread.sqrt()).min(self.cap)
    }
}
