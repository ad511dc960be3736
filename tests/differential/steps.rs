//! The steps of a sequence, drawn from a seed. None of them leaves its result to a race or to the machine's speed.

use proptest::prelude::Rng;
use proptest::test_runner::{RngAlgorithm, TestRng};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fault {
    None,
    PreHookFails,
    /// A pre hook reads a Secret of the release, which is there only if an earlier deploy has left it.
    PreHookNeedsSecret,
    JobFails,
    NewPodCrashes,
    PostHookFails,
    SelectorChanges,
    /// The selector misses the Deployment's own pods.
    InvalidObject,
    /// A quota admits no pod for as long as the deploy runs.
    QuotaIsFull,
    /// The user may not create Jobs.
    Forbidden,
    /// These three happen while a hook runs.
    Interrupted,
    Killed,
    Overlapped,
}

/// What somebody does with kubectl before a deploy.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum HandEdit {
    SetImage,
    ScaleToZero,
    DeleteWorkload,
    DeleteSecret,
    AddKey,
}

#[derive(Debug)]
pub struct DeployStep {
    pub verb: &'static str,
    pub edit: Option<HandEdit>,
    pub fault: Fault,
    pub flag: &'static str,
    /// The hooks that it has besides any that the fault needs.
    pub hooks: [bool; 2],
    pub extra: bool,
    /// The user has the rights that Helm needs, and no others.
    pub narrow: bool,
    /// Whether Helm is given `--wait`.
    pub waits: bool,
}

#[derive(Debug)]
pub enum Step {
    Deploy(DeployStep),
    /// To this revision, or with 0 to the one before.
    Rollback(u32),
    Uninstall {
        keeps_history: bool,
    },
}

#[derive(Debug)]
pub struct Sequence {
    pub steps: Vec<Step>,
    /// Options of waitlint's that ask for nothing more than Helm does.
    pub options: &'static [&'static str],
    /// The namespace has a quota with room for one pod more than the release runs.
    pub has_tight_quota: bool,
}

impl Step {
    pub fn labels(&self) -> Vec<String> {
        match self {
            Self::Deploy(deploy) => {
                let fault =
                    if deploy.fault == Fault::None { "Sound".to_owned() } else { format!("{:?}", deploy.fault) };
                deploy.edit.iter().map(|edit| format!("{edit:?}")).chain([fault]).collect()
            }
            Self::Rollback(_) => vec!["Rollback".to_owned()],
            Self::Uninstall { .. } => vec!["Uninstall".to_owned()],
        }
    }
}

impl Fault {
    /// Helm ends such a deploy only at its timeout.
    pub fn hangs(self) -> bool {
        matches!(self, Self::NewPodCrashes | Self::QuotaIsFull | Self::PreHookNeedsSecret)
    }
}

fn pick<T: Copy>(random: &mut TestRng, choices: &[T]) -> T {
    choices[random.next_u32() as usize % choices.len()]
}

/// A chart from elsewhere has no values with which to make a fault, so `is_staged` is false for it.
pub fn sequence(seed: u64, is_staged: bool) -> Sequence {
    const OPTIONS: [&[&str]; 4] = [&[], &["--policy=Service=observed"], &[], &["--policy=Job/work-*=ready"]];
    let random = &mut TestRng::from_seed(RngAlgorithm::ChaCha, &seed.to_le_bytes().repeat(4));
    let mut steps: Vec<Step> = Vec::new();
    for index in 0..3 {
        let is_retry = matches!(steps.last(), Some(Step::Deploy(last)) if last.fault != Fault::None);
        steps.push(match pick(random, if index == 0 || is_retry { &[0] } else { &[0, 0, 0, 0, 0, 0, 1, 2] }) {
            0 => Step::Deploy(deploy(random, index == 0, is_retry, is_staged)),
            1 => Step::Rollback(pick(random, &[0, 1])),
            _ => Step::Uninstall { keeps_history: pick(random, &[false, true]) },
        });
    }
    if matches!(steps.last(), Some(Step::Deploy(last)) if last.fault != Fault::None) {
        steps.push(Step::Deploy(deploy(random, false, true, is_staged)));
    }
    Sequence { steps, options: pick(random, &OPTIONS), has_tight_quota: is_staged && pick(random, &[false, true]) }
}

fn deploy(random: &mut TestRng, is_first: bool, is_retry: bool, is_staged: bool) -> DeployStep {
    use Fault::*;
    use HandEdit::*;
    let staged = [
        PreHookFails,
        PreHookNeedsSecret,
        PreHookNeedsSecret,
        JobFails,
        NewPodCrashes,
        NewPodCrashes,
        PostHookFails,
        SelectorChanges,
        SelectorChanges,
        InvalidObject,
        QuotaIsFull,
        Forbidden,
        Interrupted,
        Killed,
        Overlapped,
    ];
    let fault = match (is_staged, is_first) {
        _ if is_retry => None,
        (true, true) if pick(random, &[true, true, false]) => None,
        (true, _) => pick(random, &staged),
        (false, true) => pick(random, &[None, None, QuotaIsFull]),
        (false, false) => None,
    };
    let edits = [SetImage, ScaleToZero, DeleteWorkload, DeleteWorkload, DeleteSecret, AddKey];
    let is_edited = !is_first && pick(random, &[false, true]);
    let verbs = [if is_first { "install" } else { "upgrade" }, "upgrade --install", "upgrade --install"];
    let verb = pick(random, &verbs);
    let flag = match pick(random, &["", "", "--atomic", "--atomic", "--cleanup-on-fail", "--force-conflicts"]) {
        // A rollback would have only the short timeout too.
        "--atomic" if fault.hangs() => "",
        "--cleanup-on-fail" if verb == "install" => "",
        flag => flag,
    };
    let edit = is_edited.then(|| pick(random, &edits));
    let mut yes = || pick(random, &[false, true]);
    DeployStep {
        verb,
        edit,
        fault,
        flag,
        hooks: [yes() && yes() && !fault.hangs(), yes() && yes()],
        extra: yes(),
        narrow: yes() && is_staged,
        waits: fault != None || flag == "--atomic" || yes() || yes(),
    }
}
