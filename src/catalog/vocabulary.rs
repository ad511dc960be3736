//! Classifies the words that controllers commonly use in phases, condition types and reasons.

use std::sync::LazyLock;

use foldhash::HashMap;

/// What a word implies about an object's health, from best to worst.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Tone {
    Good,
    /// In progress.
    Busy,
    /// Stopped on purpose.
    Paused,
    /// Not working, though it may recover.
    Degraded,
    Broken,
}

const GOOD: &str = "accepted active admitted allowed applied approved attached available bound complete completed \
    compliant configured connected created current date deployed done enabled established exists finished generated \
    green healthy idle initialized installed issued launched normal ok online operational passed programmed \
    provisioned published ready reconciled registered resolved running satisfied serving stable started succeed \
    succeeded success successful successfully sync synced synchronized updated upgraded valid verified";

const BUSY: &str = "init new pending progress provision queued reconcile requested retry scheduled submitted unknown \
    upgrade wait";

const PAUSED: &str = "disabled halted hibernated hibernating hibernation inactive paused pausing stopped suspend \
    suspended";

const DEGRADED: &str = "abandoned already backoff blocked conflict conflicted crash dead degraded deleted disconnected \
    down drifted evicted expired inconclusive insufficient killed limit lost misconfigured missing offline orphan \
    orphaned outdated partial partially red removed revoked skipped stale terminated throttled violation violations \
    warn warning warnings yellow";

const BROKEN: &str = "aborted canceled cancelled denied err error errored errors exceeded fail failed failing failure \
    failures fatal forbidden invalid rejected stalled terminal timeout unrecoverable";

/// Words that end in "ing" but do not mean that work is in progress.
const NOUNS: &str = "alerting billing binding logging mapping monitoring networking routing setting string tracing";

const AWAITING: &str = "awaiting for pending until wait waiting";

/// Words from [`GOOD`] that mark an intermediate step, not completion.
const STEPS: &str = "created initialized launched registered running started updated";

const NEGATIONS: &str = "cannot no non not out unable without";

fn lists(list: &str, word: &str) -> bool {
    list.split(' ').any(|known| known == word)
}

/// The words of `ReconcileFailed`, `not_ready` or `Cluster in healthy state`, in lower case.
pub fn words(phrase: &str) -> Vec<String> {
    let mut words: Vec<String> = Vec::new();
    let mut letters = phrase.chars().peekable();
    let mut previous = ' ';
    while let Some(letter) = letters.next() {
        if letter.is_alphabetic() {
            let ends_capitals = letters.peek().is_some_and(|next| next.is_lowercase());
            if !previous.is_alphabetic() || (letter.is_uppercase() && (previous.is_lowercase() || ends_capitals)) {
                words.push(String::new());
            }
            if let Some(word) = words.last_mut() {
                word.push(letter.to_ascii_lowercase());
            }
        }
        previous = letter;
    }
    words
}

/// The tone of a phrase, or `None` if it has no known word.
///
/// The worst word decides, except that a good word after a busy one means success, as in `ProvisioningSucceeded`.
pub fn tone(phrase: &str) -> Option<Tone> {
    let (mut negated, mut awaited) = (false, false);
    let mut worst = None;
    for word in words(phrase) {
        negated |= lists(NEGATIONS, &word);
        awaited |= lists(AWAITING, &word);
        worst = match word_tone(&word) {
            Some(Tone::Good) if negated => worst.max(Some(Tone::Degraded)),
            Some(Tone::Good) if worst == Some(Tone::Busy) && !awaited => Some(Tone::Good),
            Some(Tone::Degraded | Tone::Broken | Tone::Paused) if negated => worst.max(Some(Tone::Good)),
            tone => worst.max(tone),
        };
    }
    worst.or(negated.then_some(Tone::Degraded))
}

/// Like [`tone`], but an unknown past participle, such as `Imported`, counts as good.
pub fn tone_of_phase(phase: &str) -> Option<Tone> {
    let is_done = |word: &String| word.ends_with("ed") && !word.starts_with("un") && !word.starts_with("dis");
    tone(phase).or_else(|| words(phase).last().is_some_and(is_done).then_some(Tone::Good))
}

/// The tone of a condition of this type whose status is `True`.
pub fn tone_of_condition(name: &str) -> Option<Tone> {
    match words(name).last().map(String::as_str) {
        // Ansible operators keep `Running=True` from their first reconcile on, and put the outcome in the reason.
        _ if name == "Running" => Some(Tone::Busy),
        Some("scheduled") if !words(name).iter().any(|word| lists(NEGATIONS, word)) => Some(Tone::Good),
        _ => tone_of_phase(name),
    }
}

/// Whether a condition's reason reports overall success, and not just an intermediate step.
pub fn is_conclusive(reason: &str) -> bool {
    tone(reason) == Some(Tone::Good) && !words(reason).last().is_some_and(|last| lists(STEPS, last))
}

fn word_tone(word: &str) -> Option<Tone> {
    static TONES: LazyLock<HashMap<&str, Tone>> = LazyLock::new(|| {
        let lists = [
            (BROKEN, Tone::Broken),
            (DEGRADED, Tone::Degraded),
            (PAUSED, Tone::Paused),
            (BUSY, Tone::Busy),
            (GOOD, Tone::Good),
        ];
        lists.into_iter().flat_map(|(list, tone)| list.split(' ').map(move |word| (word, tone))).collect()
    });
    let is_good = |rest: &str| TONES.get(rest) == Some(&Tone::Good);
    if let Some(&tone) = TONES.get(word) {
        Some(tone)
    } else if ["un", "in", "non", "not"].iter().filter_map(|not| word.strip_prefix(not)).any(is_good) {
        Some(Tone::Degraded)
    } else {
        (word.ends_with("ing") && word.len() > 5 && !lists(NOUNS, word)).then_some(Tone::Busy)
    }
}

/// Condition types that summarise a whole object, in order of preference.
pub const SUMMARY_CONDITIONS: [&str; 13] = [
    "Ready",
    "Available",
    "Healthy",
    "Succeeded",
    "Complete",
    "Completed",
    "Programmed",
    "Established",
    "Installed",
    "Reconciled",
    "Synced",
    "Admitted",
    "Accepted",
];

/// Whether a status field's name suggests a phase, such as `state` or `health`.
pub fn is_phase_field(name: &str) -> bool {
    words(name).last().is_some_and(|last| lists("compliant health phase result state status statuses", last))
}

/// Whether a boolean status field's name suggests readiness.
pub fn is_ready_flag(name: &str) -> bool {
    words(name).iter().any(|word| {
        lists("available complete completed healthy pass passed ready reconciled succeeded success synced valid", word)
    })
}

/// Whether a status field's name suggests an error message, which is empty while the object is healthy.
pub fn is_error_field(name: &str) -> bool {
    let words = words(name);
    words.first().is_some_and(|first| lists("err error errors failure", first))
        && words.last().is_some_and(|last| lists("description err error errors message msg reason", last))
}

/// Whether a kind's name suggests that it runs to completion, so that `Running` is not ready.
pub fn runs_to_an_end(kind: &str) -> bool {
    let names = "analysis backup build execution experiment job migration restore run task test workflow";
    words(kind).last().is_some_and(|last| lists(names, last))
}

/// Whether a status field's name suggests the time of the last success.
pub fn is_success_time(name: &str) -> bool {
    let words = words(name);
    words.iter().any(|word| lists("applied success successful synced", word))
        && words.last().is_some_and(|last| lists("at time timestamp", last))
}

/// Whether a condition type means that the object is being reconciled, unlike an ongoing feature such as `Archiving`.
pub fn is_activity(name: &str) -> bool {
    let names = "creating deleting installing issuing pending progress progressing provisioning reconciling updating \
        upgrading";
    words(name).last().is_some_and(|last| lists(names, last))
}
