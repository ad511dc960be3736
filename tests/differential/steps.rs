//! The steps of a sequence, drawn from a seed. None of them leaves its result to a race or to the machine's speed.

use proptest::prelude::Rng;
use proptest::test_runner::{RngAlgorithm, TestRng};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fault {
    None,
    PreHookFails,
    RolloutFails,
    RolloutTimesOut,
    PostHookFails,
    /// The user may not create Jobs.
    Forbidden,
    /// These three happen while a hook runs.
    Interrupted,
    Killed,
    Overlapped,
}

#[derive(Debug)]
pub enum Step {
    Deploy {
        verb: &'static str,
        fault: Fault,
        flag: Option<&'static str>,
        /// The hooks that it has besides any that the fault needs.
        hooks: [bool; 2],
        extra: bool,
        /// The user has the rights that Helm needs, and no others.
        narrow: bool,
    },
    /// To this revision, or with 0 to the one before.
    Rollback(u32),
    Uninstall {
        keeps_history: bool,
    },
}

impl Step {
    pub fn label(&self) -> String {
        match self {
            Self::Deploy { fault: Fault::None, .. } => "Deploy".to_owned(),
            Self::Deploy { fault, .. } => format!("{fault:?}"),
            Self::Rollback(_) => "Rollback".to_owned(),
            Self::Uninstall { .. } => "Uninstall".to_owned(),
        }
    }
}

fn pick<T: Copy>(random: &mut TestRng, choices: &[T]) -> T {
    choices[random.next_u32() as usize % choices.len()]
}

/// The steps, and options of waitlint's that ask for nothing more than Helm does. Two of three send it through the proxy.
pub fn sequence(seed: u64) -> (Vec<Step>, &'static [&'static str]) {
    const OPTIONS: [&[&str]; 3] = [&[], &["--fail-fast"], &["--policy=Job/work-*=ready"]];
    let random = &mut TestRng::from_seed(RngAlgorithm::ChaCha, &seed.to_le_bytes().repeat(4));
    let step = |index| match pick(random, if index == 0 { &[0] } else { &[0, 0, 0, 0, 1, 2] }) {
        0 => deploy(random, index == 0),
        1 => Step::Rollback(pick(random, &[0, 1])),
        _ => Step::Uninstall { keeps_history: pick(random, &[false, true]) },
    };
    ((0..3).map(step).collect(), OPTIONS[seed as usize % 3])
}

fn deploy(random: &mut TestRng, is_first: bool) -> Step {
    use Fault::*;
    let faults = [
        PreHookFails,
        RolloutFails,
        RolloutFails,
        RolloutTimesOut,
        PostHookFails,
        Forbidden,
        Interrupted,
        Killed,
        Overlapped,
    ];
    let is_sound = pick(random, if is_first { &[true, true, false] } else { &[true, false, false, false] });
    let fault = if is_sound { None } else { pick(random, &faults) };
    let verb =
        pick(random, if is_first { &["install", "upgrade --install"] } else { &["upgrade", "upgrade --install"] });
    let flag = pick(random, &[Option::None, Some("--atomic"), Some("--atomic"), Some("--cleanup-on-fail")]);
    let mut yes = || pick(random, &[false, true]);
    Step::Deploy {
        verb,
        fault,
        // A rollback would have only the short timeout too.
        flag: flag.filter(|flag| if *flag == "--atomic" { fault != RolloutTimesOut } else { verb != "install" }),
        hooks: [yes() && fault != RolloutTimesOut, yes()],
        extra: yes(),
        narrow: yes(),
    }
}
