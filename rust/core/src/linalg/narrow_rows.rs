//! A 32-bit copy of the labels' scaled features, from which all their offsets are bounded at once.

use super::bound::{LANES, Shift, narrow, round_up};
use crate::base::simd::Lanes;
use crate::base::{Result, copy_of, reserve, vec_with_room};
use crate::rule::Moments;
use crate::scaling::Scaled;

/// Dense rows are kept in panels of this many, so that eight sums are in flight.
const PANEL: usize = 4 * LANES;

/// One feature of a panel's labels.
type Line = [[f32; LANES]; 4];

enum Values {
    /// For each panel, a line for each feature.
    Dense(Vec<Line>),
    /// Each row's entries are a span of one list, in which replaced ones are left behind.
    Sparse { spans: Vec<(usize, usize)>, entries: Vec<(u32, f32)>, unused: usize },
}

pub(crate) struct NarrowRows {
    width: usize,
    values: Values,
    /// At least each row's length.
    norms: Vec<f32>,
}

impl NarrowRows {
    pub fn new(width: usize, dense: bool) -> Self {
        let sparse = Values::Sparse { spans: Vec::new(), entries: Vec::new(), unused: 0 };
        Self {
            width,
            values: if dense { Values::Dense(Vec::new()) } else { sparse },
            norms: Vec::new(),
        }
    }

    pub fn try_clone(&self) -> Result<Self> {
        let values = match &self.values {
            Values::Dense(lines) => Values::Dense(copy_of(lines, WHAT)?),
            Values::Sparse { spans, entries, unused } => Values::Sparse {
                spans: copy_of(spans, WHAT)?,
                entries: copy_of(entries, WHAT)?,
                unused: *unused,
            },
        };
        Ok(Self { width: self.width, values, norms: copy_of(&self.norms, WHAT)? })
    }

    /// Makes room for `rows` rows in all, and for rows with so many values to be set.
    pub fn make_room(&mut self, rows: usize, values: usize) -> Result<()> {
        let rows = rows.next_multiple_of(PANEL).max(self.norms.len());
        let more = rows - self.norms.len();
        reserve(&mut self.norms, more, WHAT)?;
        match &mut self.values {
            Values::Dense(lines) => {
                crate::base::resize(lines, rows / PANEL * self.width, Line::default(), WHAT)?;
            }
            Values::Sparse { spans, entries, unused } => {
                if 2 * *unused > entries.len() {
                    let mut kept = vec_with_room(entries.len() - *unused, WHAT)?;
                    for span in &mut *spans {
                        kept.extend_from_slice(&entries[span.0..span.1]);
                        *span = (kept.len() - (span.1 - span.0), kept.len());
                    }
                    (*entries, *unused) = (kept, 0);
                }
                reserve(entries, values, WHAT)?;
                crate::base::resize(spans, rows, (0, 0), WHAT)?;
            }
        }
        self.norms.resize(rows, 0.0);
        Ok(())
    }

    pub fn set(&mut self, number: usize, row: &Scaled) {
        self.norms[number] = narrow(row.values.iter().map(|x| x * x).sum::<f64>().sqrt());
        match &mut self.values {
            Values::Dense(lines) => {
                let lines = &mut lines[number / PANEL * self.width..][..self.width];
                let (part, lane) = (number % PANEL / LANES, number % LANES);
                for line in &mut *lines {
                    line[part][lane] = 0.0;
                }
                row.entries().for_each(|(column, x)| lines[column as usize][part][lane] = x as f32);
            }
            Values::Sparse { spans, entries, unused } => {
                *unused += spans[number].1 - spans[number].0;
                spans[number] = (entries.len(), entries.len() + row.values.len());
                entries.extend(row.entries().map(|(column, x)| (column, x as f32)));
            }
        }
    }

    /// For each row ψ, at least `base` + (Σ aⱼψⱼ, Σ bⱼψⱼ²), where `terms` holds each a and b ≥ 0.
    #[inline(always)]
    pub fn bound(
        &self,
        lanes: impl Lanes,
        base: Moments,
        terms: &[[f32; 2]],
        out: &mut Vec<Shift>,
    ) -> Result<()> {
        out.clear();
        reserve(out, self.norms.len() / LANES, "a search")?;
        // Each product and sum is rounded, by less than this share of ‖a‖·‖ψ‖ or of the spread.
        let error = 1.3e-7 * (self.width + 4) as f32;
        let size = |part: usize| {
            terms.iter().map(|term| f64::from(term[part]).powi(2)).sum::<f64>().sqrt()
        };
        // What underflows is covered by the least values that `narrow` gives.
        let (slack, underflow) = (error * narrow(size(0)), 1e-30 * narrow(size(1)));
        let (margin, spread) = (round_up(base.margin), round_up(base.spread) + underflow);
        let mut push = |sums: [[f32; LANES]; 2], norms: &[f32; LANES]| {
            let mut shift = Shift::default();
            for i in 0..LANES {
                shift.margin[i] = margin + sums[0][i] + 2.0 * slack * norms[i];
                shift.spread[i] = spread + sums[1][i] * (1.0 + error) + 1e-36 * norms[i] * norms[i];
            }
            out.push(shift);
        };
        let norms = self.norms.as_chunks::<LANES>().0;
        match &self.values {
            Values::Dense(lines) => {
                for (panel, norms) in norms.as_chunks::<4>().0.iter().enumerate() {
                    let mut sums = [[[0.0; LANES]; 2]; 4];
                    for (line, &[a, b]) in
                        lines[panel * self.width..][..self.width].iter().zip(terms)
                    {
                        for part in 0..4 {
                            let (x, [margins, spreads]) = (line[part], sums[part]);
                            let mut squares = x;
                            for square in &mut squares {
                                *square *= *square;
                            }
                            sums[part] = [
                                lanes.mul_add_narrow(a, x, margins),
                                lanes.mul_add_narrow(b, squares, spreads),
                            ];
                        }
                    }
                    for (sums, norms) in sums.into_iter().zip(norms) {
                        push(sums, norms);
                    }
                }
            }
            Values::Sparse { spans, entries, .. } => {
                for (spans, norms) in spans.as_chunks::<LANES>().0.iter().zip(norms) {
                    let mut sums = [[0.0; LANES]; 2];
                    for (i, span) in spans.iter().enumerate() {
                        for &(column, x) in &entries[span.0..span.1] {
                            let [a, b] = terms[column as usize];
                            (sums[0][i], sums[1][i]) =
                                (sums[0][i] + a * x, sums[1][i] + b * (x * x));
                        }
                    }
                    push(sums, norms);
                }
            }
        }
        Ok(())
    }

    pub fn nbytes(&self) -> usize {
        size_of_val(&*self.norms)
            + match &self.values {
                Values::Dense(lines) => size_of_val(&**lines),
                Values::Sparse { spans, entries, .. } => {
                    size_of_val(&**spans) + size_of_val(&**entries)
                }
            }
    }
}

const WHAT: &str = "label features";
