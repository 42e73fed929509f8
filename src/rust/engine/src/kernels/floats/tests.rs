//! Each kernel against a scalar loop.

use super::*;
use crate::kernels::bits::contains;
use crate::runtime::random;
use crate::testing::{assert_near, uniform};
use rand::RngExt;

const ROWS: usize = 192;

fn case() -> (Vec<u64>, [Vec<f32>; 3]) {
    let random = &mut random::stream(1);
    let mut values =
        [(); 3].map(|()| Vec::from_iter(uniform(ROWS, random).iter().map(|&x| x as f32)));
    values[0][3] = f32::NAN;
    (vec![u64::MAX, 0, random.random()], values)
}

fn per(x: f32) -> f32 {
    if x.is_nan() { 0.0 } else { ((0.9 - x) / 0.5).clamp(0.0, 1.0) }
}

fn each(value: impl Fn(usize) -> f32) -> Vec<f32> {
    (0..ROWS).map(value).collect()
}

#[test]
fn sums_over_rows() {
    let (rows, [x, a, b]) = case();
    let sum = |value: &dyn Fn(usize) -> f32| {
        (0..ROWS).filter(|&row| contains(&rows, row)).map(value).sum::<f32>()
    };
    assert_near(&sums_within(&rows, [&a, &b]), &[sum(&|row| a[row]), sum(&|row| b[row])], 1e-5);
    assert_near(
        &[ramp_dot(&rows, Ramp::new(&x, 0.9, 0.4), &a)],
        &[sum(&|row| a[row] * per(x[row]))],
        1e-5,
    );
    assert_near(
        &[absolute_sum(&each(|row| a[row] - 0.5))],
        &[a.iter().map(|a| (a - 0.5).abs()).sum()],
        1e-5,
    );
}

#[test]
fn restricting_and_accumulating() {
    let (rows, [x, a, b]) = case();
    for ramp in [None, Some(Ramp::new(&x, 0.9, 0.4))] {
        let per = |row: usize| ramp.map_or(1.0, |_| per(x[row]));
        let mut out = b.clone();
        restrict(&rows, ramp, &a, &mut out);
        assert_near(&out, &each(|row| f32::from(contains(&rows, row)) * a[row] * per(row)), 1e-5);
        let mut out = b.clone();
        accumulate(&rows, ramp, [-1.0, 2.0], &mut out);
        assert_near(
            &out,
            &each(|row| b[row] + per(row) * if contains(&rows, row) { 2.0 } else { -1.0 }),
            1e-5,
        );
    }
}

#[test]
fn shifts_under_each_link() {
    let (rows, [_, a, b]) = case();
    let steps = each(|row| if contains(&rows, row) { 6.5 } else { -0.3 });
    for (link, row_by_row) in [Link::Identity, Link::Log, Link::Softmax]
        .into_iter()
        .flat_map(|link| [(link, false), (link, true)])
    {
        let (mut fitted, mut totals) = (a.clone(), each(|row| a[row] + b[row]));
        if row_by_row {
            shift_each(link, &steps, &mut fitted, &mut totals);
        } else {
            shift(link, &rows, [-0.3, 6.5], &mut fitted, &mut totals);
        }
        let moved = each(|row| {
            if link == Link::Identity { a[row] + steps[row] } else { a[row] * steps[row].exp() }
        });
        assert_near(&fitted, &moved, 1e-5);
        assert_near(
            &totals,
            &each(|row| b[row] + if link == Link::Softmax { moved[row] } else { a[row] }),
            1e-5,
        );
    }
}

#[test]
fn derivatives_are_weighted_and_summed() {
    let (_, [_, a, b]) = case();
    let (mut gradients, mut hessians) = (a.clone(), a.clone());
    let sums = derivatives([&a, &b, &b, &a], [&mut gradients, &mut hessians], |t, f, total| {
        (t - f, total)
    });
    assert_near(&gradients, &each(|row| b[row] * (a[row] - b[row])), 1e-6);
    assert_near(&hessians, &each(|row| b[row] * a[row]), 1e-6);
    assert_near(
        &sums,
        &[gradients.iter().sum(), hessians.iter().sum(), gradients.iter().map(|g| g.abs()).sum()],
        1e-5,
    );
}
