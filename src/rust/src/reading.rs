//! The routines that apply a model to rows, or describe its rules.

use crate::fields::{Fields, answer, integer_vector, real_vector};
use crate::frame::Frame;
use crate::model::Model;
use crate::session::Session;
use extendr_api::prelude::*;
use rlcs_engine::Result;
use rlcs_engine::data::bitmaps::BitmapIndex;
use rlcs_engine::data::condition::{bit_of, literal, value_of};
use rlcs_engine::evolution::operators;
use rlcs_engine::kernels::bits;
use rlcs_engine::learn::reinforcement::policy;
use rlcs_engine::model::importance;
use rlcs_engine::model::term::Term;
use rlcs_engine::model::vote::{self, Tally};
use rlcs_engine::runtime::random;

/// What `read(first_row, bitmaps)` says of each batch of rows, joined.
fn scan<T: Send + Clone>(
    model: &Model,
    frame: &Robj,
    host: &Robj,
    read: impl Fn(usize, &BitmapIndex) -> Vec<T> + Sync + Send,
) -> Result<Vec<T>> {
    let (frame, layout, literals) = (Frame::new(frame)?, &model.layout, model.literals);
    let cells = frame.rows.saturating_mul(8 * layout.lanes.len() + literals.len() / 16);
    let batches = Session::new(host)?.run_sized(cells, |monitor| {
        let columns = frame.columns(layout.variables.len())?;
        vote::scan(layout, &columns, frame.rows, literals, monitor, read)
    })?;
    Ok(batches.concat())
}

/// What `read(tally, row, out)` appends for each row.
fn tally<T: Send + Clone>(
    model: &Robj,
    frame: &Robj,
    host: &Robj,
    read: impl Fn(&Tally, usize, &mut Vec<T>) + Sync,
) -> Result<Vec<T>> {
    let mut model = Model::new(model)?;
    if Fields::new(frame)?.count("rows")? > 64 {
        // Each class keeps its order, so the sums are the same, and come faster.
        model.votes.sort_by_key(|vote| vote.action);
    }
    let (votes, baseline) = (&model.votes, model.baseline);
    scan(&model, frame, host, |_, bitmaps| {
        let (tally, mut out) = (Tally::new(bitmaps, votes.iter().copied(), baseline), Vec::new());
        (0..tally.rows).for_each(|row| read(&tally, row, &mut out));
        out
    })
}

/// Each row's class, from 1. With `sentinels`, two more codes mean no match and a tie.
#[extendr]
fn engine_classify(model: Robj, frame: Robj, sentinels: bool, host: Robj) -> List {
    answer(|| {
        let classes = Fields::new(&model)?.reals("baseline")?.len() as i32;
        tally(&model, &frame, &host, |tally, row, codes| {
            codes.push(match tally.winner(row) {
                (_, 0.0, _) if sentinels => classes + 1,
                (_, _, true) if sentinels => classes + 2,
                (class, ..) => class as i32 + 1,
            });
        })
    })
}

/// Each row's scores or their softmax, row after row.
#[extendr]
fn engine_score(model: Robj, frame: Robj, softmax: bool, host: Robj) -> List {
    answer(|| {
        tally(&model, &frame, &host, |tally, row, scores| {
            if softmax { tally.probabilities(row, scores) } else { scores.extend(tally.row(row)) }
        })
    })
}

/// A policy's payoffs, state after state; NaN where no rule matches.
#[extendr]
fn engine_payoffs(model: Robj, frame: Robj, host: Robj) -> List {
    answer(|| {
        let model = Model::new(&model)?;
        let (rules, actions) = (model.population()?.rules, model.baseline.len());
        scan(&model, &frame, &host, |_, bitmaps| policy::payoffs(rules.iter(), bitmaps, actions))
    })
}

/// Every pair of a row and a rule that matches it, from 1, by row.
#[extendr]
fn engine_matches(model: Robj, frame: Robj, host: Robj) -> List {
    answer(|| {
        let model = Model::new(&model)?;
        let votes = &model.votes;
        let pairs = scan(&model, &frame, &host, |first_row, bitmaps| {
            let (mut pairs, mut matched) = (Vec::new(), bitmaps.all().to_vec());
            for (rule, vote) in votes.iter().enumerate() {
                bitmaps.match_into(vote.literals, &mut matched);
                pairs.extend(
                    bits::ones(&matched).map(|row| ((first_row + row) as u32, rule as u32)),
                );
            }
            pairs.sort_by_key(|pair| pair.0);
            pairs
        })?;
        Ok(list!(
            row = integer_vector(pairs.iter().map(|pair| pair.0 + 1)),
            rule = integer_vector(pairs.iter().map(|pair| pair.1 + 1))
        ))
    })
}

/// The distinct terms of a model, and for each use of one, its `rule` and `term`.
#[extendr]
fn engine_terms(model: Robj) -> List {
    answer(|| {
        let model = Model::new(&model)?;
        let (mut numbers, mut terms) = (std::collections::HashMap::new(), Vec::new());
        let mut uses = Vec::new();
        for (rule, vote) in model.votes.iter().enumerate() {
            for literals in model.layout.terms(vote.literals) {
                let number = *numbers.entry(literals).or_insert_with(|| {
                    terms.push(Term::new(&model.layout, literals));
                    terms.len()
                });
                uses.push((rule + 1, number));
            }
        }
        let sets = |field: fn(&Term) -> &[u32]| {
            List::from_values(terms.iter().map(|term| integer_vector(field(term).iter().copied())))
        };
        let terms = list!(
            variable = integer_vector(terms.iter().map(|term| term.variable + 1)),
            low = real_vector(terms.iter().map(|term| term.low)),
            high = real_vector(terms.iter().map(|term| term.high)),
            required = sets(|term| &term.required),
            barred = sets(|term| &term.barred),
            missing = terms.iter().map(|term| term.missing).collect::<Vec<_>>()
        );
        Ok(list!(
            terms = terms,
            rule = integer_vector(uses.iter().map(|used| used.0)),
            term = integer_vector(uses.iter().map(|used| used.1))
        ))
    })
}

fn pattern(literals: &[u32], width: usize) -> String {
    let mut pattern = vec!['#'; width];
    literals
        .iter()
        .for_each(|&l| pattern[bit_of(l) as usize] = if value_of(l) { '1' } else { '0' });
    pattern.into_iter().collect()
}

/// Each rule's condition as `0`, `1` and `#`.
#[extendr]
fn engine_patterns(model: Robj) -> List {
    answer(|| {
        let model = Model::new(&model)?;
        let width = model.layout.width();
        Ok(Strings::from_values(model.votes.iter().map(|vote| pattern(vote.literals, width))))
    })
}

/// A covering pattern for the 0/1 characters of `state`.
#[extendr]
fn engine_cover(state: &[u8], wildcard_prob: f64, seed: f64) -> List {
    answer(|| {
        let state: Vec<u32> = (0..).zip(state).map(|(bit, &c)| literal(bit, c == b'1')).collect();
        let fixed = operators::specificity(state.len(), wildcard_prob);
        Ok(pattern(&operators::cover(&state, fixed, &mut random::stream(seed as u64)), state.len()))
    })
}

#[extendr]
fn engine_importance(model: Robj, rows: f64) -> List {
    answer(|| {
        let model = Model::new(&model)?;
        let found =
            importance::importance(&model.population()?.rules, &model.layout, rows as usize);
        Ok(list!(
            variables = real_vector(found.variables),
            first = integer_vector(found.pairs.keys().map(|pair| pair.0 + 1)),
            second = integer_vector(found.pairs.keys().map(|pair| pair.1 + 1)),
            pairs = real_vector(found.pairs.values().copied())
        ))
    })
}

extendr_module! {
    mod reading;
    fn engine_classify;
    fn engine_score;
    fn engine_payoffs;
    fn engine_matches;
    fn engine_terms;
    fn engine_patterns;
    fn engine_cover;
    fn engine_importance;
}
