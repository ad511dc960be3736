//! Plays seeded sequences of deploys with Helm alone and with `waitlint helm`, and compares what each step leaves.
//!
//! `scripts/differential` runs the full count.
#![cfg(test)]

#[path = "../support/mod.rs"]
mod support;

mod controllers;
mod player;
mod steps;

use std::collections::BTreeMap;
use std::sync::Mutex;

use controllers::Controllers;
use player::Player;
use support::tools::Helm;

const SAMPLE: u64 = 3;
/// Most of a sequence is spent waiting for Helm's next poll.
const AT_ONCE: usize = 6;

#[test]
fn a_release_ends_as_it_does_under_helm_alone() {
    let number = |name, default| std::env::var(name).map_or(default, |text| text.parse().unwrap());
    let (first, count) = (number("WAITLINT_FIRST_SEED", 0), number("WAITLINT_SEEDS", SAMPLE));
    let controllers = Controllers::start();
    let queue = Mutex::new((first..first + count).flat_map(|seed| Helm::BOTH.map(|helm| (seed, helm))));
    let (tally, differences) = (Mutex::new(BTreeMap::new()), Mutex::new(Vec::new()));
    let play = |(seed, helm)| {
        let (sequence, option) = steps::sequence(seed);
        let mut plain = Player::new(&controllers, helm, format!("plain-{seed}"), None);
        let mut ours = Player::new(&controllers, helm, format!("ours-{seed}"), Some(option));
        for (index, step) in sequence.iter().enumerate() {
            let ((got, log), (expected, _)) = std::thread::scope(|scope| {
                let plain = scope.spawn(|| plain.play(index + 1, step));
                (ours.play(index + 1, step), plain.join().unwrap())
            });
            *tally.lock().unwrap().entry(step.label()).or_insert(0) += 1;
            if expected != got {
                let steps = &sequence[..=index];
                let report =
                    format!("seed {seed}, {helm:?}, {option:?}: {steps:#?}\nHelm: {expected:#}\nours: {got:#}\n{log}");
                eprintln!("{report}");
                return differences.lock().unwrap().push(seed);
            }
        }
        println!("seed {seed}, {helm:?}: the same");
    };
    std::thread::scope(|scope| {
        for _ in 0..AT_ONCE {
            scope.spawn(|| std::iter::from_fn(|| queue.lock().unwrap().next()).for_each(play));
        }
    });
    let (tally, differences) = (tally.into_inner().unwrap(), differences.into_inner().unwrap());
    println!("{} sequences, {} differing. Steps: {tally:?}", count * 2, differences.len());
    assert_eq!(differences, [0; 0]);
}
