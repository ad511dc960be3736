//! Shows the wait on stderr as it goes: redrawn in place on a terminal, and a line on each change in a log.

use std::io::Write;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::{Duration, Instant};

use foldhash::HashSet;
use indicatif::{ProgressBar, ProgressDrawTarget, ProgressStyle};

use super::judge::{WaitState, WaitStatus, headline};
use super::outcome::{count, seconds};
use super::subject::{SubjectId, WaitSubject};
use super::trouble::{GRACE, Trouble};
use crate::base::text::{listed, printable};

const REDRAW_GAP: Duration = Duration::from_millis(100);
/// Some CI systems end a job that has been silent for long.
const MAX_SILENCE: Duration = Duration::from_secs(60);
const MAX_SHOWN: usize = 8;
/// A brief display says nothing of a wait that is over sooner.
const BRIEF_DELAY: Duration = Duration::from_secs(1);

pub struct ProgressDisplay {
    medium: Medium,
    /// What was last shown of each subject.
    shown: Vec<WaitStatus>,
    /// Helm is still applying the objects, so one that is not there is no news.
    beside_helm: bool,
    outages: HashSet<String>,
    is_brief: bool,
    /// For a brief display: whether it has named what it waits for, and each trouble that it has told.
    has_announced: bool,
    told: HashSet<(SubjectId, Trouble)>,
    started: Instant,
    last_output: Instant,
}

enum Medium {
    Terminal(ProgressBar),
    Log,
    BriefLog(LineBudget),
    Nowhere,
}

#[derive(Clone, Default)]
pub enum ProgressMode {
    /// A line on each change.
    #[default]
    Full,
    /// Only what is awaited and what goes wrong, for as long as the budget lasts.
    Brief(LineBudget),
    Silent,
}

/// How many more lines may be printed. Clones share the count.
#[derive(Clone)]
pub struct LineBudget(Arc<AtomicUsize>);

impl LineBudget {
    pub fn new(lines: usize) -> Self {
        Self(Arc::new(AtomicUsize::new(lines)))
    }

    /// Prints `text` on stderr, if `reserve` lines are left after that.
    pub fn say(&self, text: &str, reserve: usize) {
        let left = self.0.load(Ordering::Relaxed);
        if left > reserve {
            self.0.store(left - 1, Ordering::Relaxed);
            let _ = writeln!(std::io::stderr(), "waitlint: {}", printable(text));
        }
    }
}

impl ProgressDisplay {
    pub fn new(subjects: &[WaitSubject], progress: &ProgressMode, beside_helm: bool) -> Self {
        let style =
            ProgressStyle::with_template("{spinner} {msg}").unwrap_or_else(|_| ProgressStyle::default_spinner());
        let bar = ProgressBar::with_draw_target(None, ProgressDrawTarget::stderr()).with_style(style);
        // The bar is hidden unless stderr is a terminal that can move its cursor.
        let medium = match progress {
            ProgressMode::Silent => Medium::Nowhere,
            // Helm writes to the terminal too, and would break a picture that is redrawn.
            _ if !beside_helm && !bar.is_hidden() => Medium::Terminal(bar),
            ProgressMode::Brief(budget) => Medium::BriefLog(budget.clone()),
            ProgressMode::Full => Medium::Log,
        };
        let shown = subjects.iter().map(|subject| subject.status.clone()).collect();
        let mut display = Self {
            medium,
            shown,
            beside_helm,
            outages: HashSet::default(),
            is_brief: matches!(progress, ProgressMode::Brief(_)),
            has_announced: false,
            told: HashSet::default(),
            started: Instant::now(),
            last_output: Instant::now(),
        };
        let watched = subjects.iter().filter(|subject| subject.is_watched()).count();
        if matches!(display.medium, Medium::Log) && watched > 0 && !beside_helm {
            display.line(&format!("watching {}", count(watched)));
        }
        for subject in subjects.iter().filter(|subject| !subject.is_watched()) {
            display.line(&describe(subject));
        }
        display
    }

    /// Writes a line if there is news of the subject. An outage is told once, and not for each object behind it.
    pub fn show(&mut self, id: SubjectId, subject: &WaitSubject) {
        if let Some(why) = &subject.lost {
            if self.outages.insert(why.clone()) {
                self.line(&format!("out of touch, and trying again: {why}"));
            }
            return;
        }
        if self.beside_helm && subject.last_seen().is_none() {
            return;
        }
        let now = &subject.status;
        let differs =
            |old: &WaitStatus| (old.state, &old.reason, old.cause_text()) != (now.state, &now.reason, now.cause_text());
        let Some(shown) = self.shown.get_mut(id).filter(|shown| differs(shown)) else { return };
        let before = std::mem::replace(shown, subject.status.clone());
        let is_news = match (subject.status.state, &self.medium) {
            (WaitState::Excused, _) => before.state != WaitState::Excused,
            (_, Medium::Terminal(_)) => false,
            // Most objects pass at first sight, and a log of those would bury the blockers.
            (WaitState::Passed, _) => before.blocks() && !before.is_unread,
            _ => true,
        };
        if is_news {
            self.line(&describe(subject));
        }
    }

    pub fn tick(&mut self, subjects: &[WaitSubject]) {
        if !self.outages.is_empty() && subjects.iter().all(|subject| subject.lost.is_none()) {
            self.outages.clear();
            self.line("back in touch");
        }
        let silence = self.last_output.elapsed();
        let blockers = || subjects.iter().filter(|subject| subject.status.blocks());
        match &self.medium {
            Medium::Terminal(bar) if silence > REDRAW_GAP => {
                let (watched, blocking) =
                    (subjects.iter().filter(|each| each.is_watched()).count(), blockers().count());
                let elapsed = seconds(self.started.elapsed());
                let mut lines = vec![format!("{} of {} passed, {elapsed}", watched - blocking, count(watched))];
                for subject in blockers().take(MAX_SHOWN) {
                    lines.push(format!("  {}: {}", subject.label(), headline(subject)));
                    lines.extend(subject.status.cause_text().map(|cause| format!("    {cause}")));
                }
                lines.extend((blocking > MAX_SHOWN).then(|| format!("  and {} more", blocking - MAX_SHOWN)));
                bar.set_message(fit(&lines));
                bar.tick();
                self.last_output = Instant::now();
            }
            Medium::Log if silence > MAX_SILENCE => {
                self.line(&format!("still waiting for {}", count(blockers().count())))
            }
            Medium::BriefLog(budget) if self.started.elapsed() > BRIEF_DELAY => {
                self.tell_briefly(&budget.clone(), subjects)
            }
            _ => {}
        }
    }

    fn tell_briefly(&mut self, budget: &LineBudget, subjects: &[WaitSubject]) {
        let mut awaited = Vec::new();
        for (id, subject) in subjects.iter().enumerate() {
            if !subject.status.blocks() || subject.status.is_unread || self.beside_helm && subject.last_seen().is_none()
            {
                continue;
            }
            awaited.push(subject);
            let Some(trouble) = subject.status.trouble() else { continue };
            let is_news = !trouble.is_usual_at_first() || subject.troubled_since.elapsed() > GRACE;
            if is_news && self.told.insert((id, trouble)) {
                let cause = subject.status.cause_text().map_or(String::new(), |cause| format!("; {cause}"));
                budget.say(&format!("{}: {}{cause}", subject.label(), headline(subject)), 0);
            }
        }
        if !self.has_announced && !awaited.is_empty() && self.told.is_empty() {
            self.has_announced = true;
            // The last line is kept for a trouble.
            budget.say(&format!("waiting for {}", listed(awaited.iter().map(|subject| subject.label()))), 1);
        }
    }

    fn line(&mut self, text: &str) {
        if self.is_brief {
            return;
        }
        let line = format!("[{:>4}s] {text}\n", self.started.elapsed().as_secs());
        match &self.medium {
            Medium::Terminal(bar) => bar.println(line.trim_end()),
            // A log that has closed is no reason to fail a deploy.
            Medium::Log => {
                let _ = std::io::stderr().write_all(line.as_bytes());
            }
            Medium::BriefLog(_) | Medium::Nowhere => {}
        }
        self.last_output = Instant::now();
    }
}

impl Drop for ProgressDisplay {
    fn drop(&mut self) {
        if let Medium::Terminal(bar) = &self.medium {
            bar.finish_and_clear();
        }
    }
}

fn describe(subject: &WaitSubject) -> String {
    let WaitStatus { state, reason, .. } = &subject.status;
    let cause = subject.status.cause_text().map_or(String::new(), |cause| format!("; {cause}"));
    format!("{:<7} {}: {reason}{cause}", state.word(), subject.label())
}

/// Cuts each line to the terminal's width, so that the whole stays on one screen.
fn fit(lines: &[String]) -> String {
    let size = terminal_size::terminal_size_of(std::io::stderr());
    let width = size.map(|(width, _)| usize::from(width.0)).filter(|width| *width > 20).unwrap_or(80);
    let cut = |line: &String| match line.char_indices().nth(width - 2) {
        Some((end, _)) => format!("{}…", line.get(..end).unwrap_or_default()),
        None => line.clone(),
    };
    lines.iter().map(cut).collect::<Vec<_>>().join("\n")
}
