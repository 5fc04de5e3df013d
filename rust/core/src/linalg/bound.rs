//! From narrow bounds on a label's moments to a bound on its score. Rounding here may cost time,
//! and never a label: every error is covered by slack, and what is not a number bounds nothing.

use crate::base::simd::Lanes;
use crate::rule::{Moments, WidthParams};

/// Bounds are worked out for this many labels at a time.
pub(crate) const LANES: usize = 8;

/// The longest passes take two such panels at a time, which fills the widest registers.
pub(crate) const WIDE: usize = 2 * LANES;

/// Bounds are worked out for up to this many rows at a time, which share the loads.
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

/// The most bounds that [`bits_within`] takes.
pub(crate) const SPAN: usize = 64;

/// A bit for each bound that reaches `from` and not `below`, which may be NaN for no upper limit.
#[inline(always)]
pub(crate) fn bits_within(lanes: impl Lanes, bounds: &[f32], from: f32, below: f32) -> u64 {
    let mut bits = 0;
    for (i, &eight) in bounds.as_chunks::<LANES>().0.iter().enumerate() {
        bits |= u64::from(lanes.within(eight, from, below)) << (LANES * i);
    }
    bits
}

/// For eight labels, at least what the shared model adds to the margin and to the spread.
#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct Shift {
    pub margin: [f32; LANES],
    pub spread: [f32; LANES],
}

impl Shift {
    pub fn splat(offset: Moments) -> Self {
        Self { margin: [round_up(offset.margin); LANES], spread: [round_up(offset.spread); LANES] }
    }
}

/// A [`Shift`] for each eight labels, or one for all.
#[derive(Clone, Copy)]
pub(crate) struct Shifts<'a>(pub &'a [Shift]);

impl<'a> Shifts<'a> {
    #[inline(always)]
    pub fn at(self, panel: usize) -> &'a Shift {
        &self.0[panel.min(self.0.len() - 1)]
    }

    /// The margins and spreads of two panels, the first of which is twice `pair`.
    #[inline(always)]
    pub fn wide(self, pair: usize) -> [[f32; WIDE]; 2] {
        let (low, high) = (self.at(2 * pair), self.at(2 * pair + 1));
        bytemuck::cast([low.margin, high.margin, low.spread, high.spread])
    }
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
        Self { radius, factor: narrow(Self::unit(params)), cap: narrow(params.cap) }
    }

    /// The factor on √q of which a label's own is given as a multiple.
    pub fn unit(params: &WidthParams) -> f64 {
        (params.factor + params.growth).max(f64::MIN_POSITIVE)
    }

    /// At least the margin plus `scale` times the width at the [`unit`](Self::unit) factor.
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

/// Replaces the scales of one or two panels with their bounds.
#[inline(always)]
pub(crate) fn write_bounds(
    params: NarrowParams,
    [margins, spreads]: [[f32; WIDE]; 2],
    panels: &mut [[f32; LANES]],
) {
    let mut bounds = [0.0; WIDE];
    if let Ok(both) = bytemuck::try_cast_slice_mut::<_, [f32; WIDE]>(panels) {
        for i in 0..WIDE {
            bounds[i] = params.bound(margins[i], spreads[i], both[0][i]);
        }
        both[0] = bounds;
        return;
    }
    for i in 0..LANES {
        bounds[i] = params.bound(margins[i], spreads[i], panels[0][i]);
    }
    panels[0].copy_from_slice(&bounds[..LANES]);
}
