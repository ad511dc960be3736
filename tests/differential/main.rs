//! Plays seeded sequences of deploys with Helm alone and with `waitlint helm`, each in a cluster of its own, and compares
//! what each step leaves.
//!
//! `scripts/differential` runs the full count.
#![cfg(test)]

#[path = "../support/mod.rs"]
mod support;

mod chart;
mod player;
mod site;
mod state;
mod steps;

use std::collections::BTreeMap;
use std::sync::Mutex;

use chart::{Chart, differences};
use player::Player;
use site::Site;
use steps::Step;
use support::tools::Helm;

const SAMPLE: u64 = 3;
/// Most of a sequence is spent waiting for a controller, or for Helm's next poll.
const AT_ONCE: usize = 12;
/// One seed in this many deploys a chart of `WAITLINT_CHARTS`, if that names any.
const REAL_CHART_GAP: u64 = 4;
const MAX_LINES_WHEN_HEALTHY: usize = 5;

struct Comparison {
    plain: Site,
    wrapped: Site,
    tally: Mutex<BTreeMap<String, usize>>,
}

impl Comparison {
    fn count(&self, label: String) {
        *self.tally.lock().unwrap().entry(label).or_default() += 1;
    }

    /// The first difference, if there is one.
    fn play(&self, seed: u64, helm: Helm, chart: &Chart) -> Result<(), String> {
        let sequence = steps::sequence(seed, chart.is_staged);
        let namespace = format!("s{seed:05}-{helm:?}").to_lowercase();
        let [mut plain, mut wrapped] =
            [&self.plain, &self.wrapped].map(|site| Player::new(site, helm, chart, namespace.clone(), &sequence));
        for (index, step) in sequence.steps.iter().enumerate() {
            let number = index + 1;
            plain.prepare(step);
            wrapped.prepare(step);
            let before = wrapped.reader.read(number);
            let (expected, mut got) = std::thread::scope(|scope| {
                let expected = scope.spawn(|| plain.play(number, step, None));
                let got = wrapped.play(number, step, Some(sequence.options));
                (expected.join().unwrap(), got)
            });
            let said = got.stderr.clone();
            let fail = |what: String| {
                Err(format!("step {number}: {what}\n{sequence:?}\nHelm:\n{}\nours:\n{said}", expected.stderr))
            };
            step.labels().into_iter().for_each(|label| self.count(label));

            if said.contains("stopped this deploy") && got.exits.iter().flatten().count() == 1 {
                self.count("stopped by waitlint".to_owned());
                if expected.exits[0] == Some(0) {
                    return fail("waitlint stopped a deploy that Helm passes".to_owned());
                }
                if wrapped.reader.read(number) != before {
                    return fail("a stopped deploy changed the cluster".to_owned());
                }
                // Helm's own failure is played here too, so that both sides recover from the same state.
                got = wrapped.play(number, step, None);
            }
            if expected.exits != got.exits {
                return fail(format!("Helm exits with {:?}, and waitlint with {:?}", expected.exits, got.exits));
            }
            let is_healthy = matches!(step, Step::Deploy(_)) && got.exits == [Some(0), None];
            if is_healthy && said.lines().count() > expected.stderr.lines().count() + MAX_LINES_WHEN_HEALTHY {
                return fail("a healthy deploy printed too much".to_owned());
            }
            let (by_helm, by_us) = (plain.reader.read(number), wrapped.reader.read(number));
            if let Some(pointer) = differences(&by_helm, &by_us, "").first() {
                return fail(format!(
                    "{pointer} is {:?} under Helm, and {:?}",
                    by_helm.pointer(pointer),
                    by_us.pointer(pointer)
                ));
            }
            plain.tidy();
            wrapped.tidy();
        }
        Ok(())
    }
}

#[test]
#[ignore = "needs the tools of scripts/test"]
fn a_release_ends_as_it_does_under_helm_alone() {
    let number = |name, default| std::env::var(name).map_or(default, |text| text.parse().unwrap());
    let (first, count) = (number("WAITLINT_FIRST_SEED", 0), number("WAITLINT_SEEDS", SAMPLE));
    let folders = std::env::var_os("WAITLINT_CHARTS").filter(|folders| !folders.is_empty());
    let real: Vec<Chart> = folders.iter().flat_map(std::env::split_paths).map(Chart::from_folder).collect();
    let staged = Chart::staged();
    let (plain, wrapped) = std::thread::scope(|scope| {
        let plain = scope.spawn(Site::start);
        (Site::start(), plain.join().unwrap())
    });
    let comparison = Comparison { plain, wrapped, tally: Mutex::default() };

    let queue = Mutex::new((first..first + count).flat_map(|seed| Helm::BOTH.map(|helm| (seed, helm))));
    let differing = Mutex::new(Vec::new());
    let play = |(seed, helm): (u64, Helm)| {
        let is_real = !real.is_empty() && seed % REAL_CHART_GAP == REAL_CHART_GAP - 1;
        let chart = if is_real { &real[(seed / REAL_CHART_GAP) as usize % real.len()] } else { &staged };
        let name = chart.folder.file_name().unwrap().display();
        comparison.count(format!("chart {name}"));
        match comparison.play(seed, helm, chart) {
            Ok(()) => println!("seed {seed}, {helm:?}, {name}: the same"),
            Err(report) => {
                println!("seed {seed}, {helm:?}, {name}: DIFFERENT at {report}");
                differing.lock().unwrap().push(seed);
            }
        }
    };
    std::thread::scope(|scope| {
        for _ in 0..AT_ONCE {
            scope.spawn(|| std::iter::from_fn(|| queue.lock().unwrap().next()).for_each(play));
        }
    });
    let (tally, differing) = (comparison.tally.into_inner().unwrap(), differing.into_inner().unwrap());
    println!("{} sequences, {} differing. {tally:?}", count * 2, differing.len());
    assert_eq!(differing, [0; 0]);
}
