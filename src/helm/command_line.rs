//! Helm's command line, read as its flag library reads it. clap cannot: it refuses a flag that it has not been told of.

/// The flags that take a value as the next word, in Helm 3.19 and 4.2. `--server-side` depends on the verb.
const VALUE_FLAGS: &str = "api-versions burst-limit ca-file cascade cert-file color colour content-cache description \
    history-max key-file keyring kube-apiserver kube-as-group kube-as-user kube-ca-file kube-context \
    kube-tls-server-name kube-token kube-version kubeconfig labels name-template namespace output output-dir password \
    post-renderer post-renderer-args qps registry-config repo repository-cache repository-config set set-file \
    set-json set-literal set-string show-only timeout username v values version vmodule";

const SHORT_FLAGS: [(char, &str); 9] = [
    ('a', "api-versions"),
    ('f', "values"),
    ('g', "generate-name"),
    ('h', "help"),
    ('i', "install"),
    ('l', "labels"),
    ('n', "namespace"),
    ('o', "output"),
    ('s', "show-only"),
];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Verb {
    Install,
    Upgrade,
    Rollback,
    Template,
    Uninstall,
}

/// What Helm waits for once it has applied the release.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum WaitStrategy {
    Nothing,
    /// This version's usual wait.
    Default,
    /// Helm 3's wait, under Helm 4.
    Legacy,
}

#[derive(Clone, Debug)]
enum CommandWord {
    Positional(String),
    Flag {
        name: String,
        value: Option<String>,
        /// As the user wrote it.
        spelling: Vec<String>,
    },
    /// `--`, after which nothing is a flag.
    Terminator,
}

/// Everything after the program's name. It may hold passwords and tokens, so it is never printed.
#[derive(Clone, Default)]
pub struct CommandLine {
    words: Vec<CommandWord>,
    /// Beside [`VALUE_FLAGS`].
    value_flags: Vec<String>,
}

impl CommandLine {
    pub fn parse(args: impl IntoIterator<Item = String>) -> Self {
        Self::default().followed_by(args)
    }

    /// The same words, given that these flags take a value too.
    pub fn rereading(&self, value_flags: Vec<String>) -> Self {
        Self { words: Vec::new(), value_flags }.followed_by(self.to_args())
    }

    fn followed_by(self, args: impl IntoIterator<Item = String>) -> Self {
        let (mut line, mut args) = (self, args.into_iter());
        while let Some(arg) = args.next() {
            if arg == "--" {
                line.words.push(CommandWord::Terminator);
                line.words.extend(args.by_ref().map(CommandWord::Positional));
            } else if let Some(long) = arg.strip_prefix("--") {
                let (name, value) = long.split_once('=').map_or((long, None), |(name, value)| (name, Some(value)));
                line.push_flag(name, value, arg.clone(), &mut args);
            } else if let Some(letters) = arg.strip_prefix('-').filter(|letters| !letters.is_empty()) {
                line.push_short_flags(letters, &mut args);
            } else {
                line.words.push(CommandWord::Positional(arg));
            }
        }
        line
    }

    fn takes_value(&self, name: &str) -> bool {
        match name {
            "server-side" => matches!(self.verb(), Some(Verb::Upgrade | Verb::Rollback)),
            _ => VALUE_FLAGS
                .split_whitespace()
                .chain(self.value_flags.iter().map(String::as_str))
                .any(|flag| flag == name),
        }
    }

    fn push_flag(
        &mut self,
        name: &str,
        joined: Option<&str>,
        written: String,
        rest: &mut impl Iterator<Item = String>,
    ) {
        let next = (joined.is_none() && self.takes_value(name)).then(|| rest.next()).flatten();
        let spelling = std::iter::once(written).chain(next.clone()).collect();
        self.words.push(CommandWord::Flag {
            name: name.to_owned(),
            value: joined.map(str::to_owned).or(next),
            spelling,
        });
    }

    /// One word such as `-n`, `-nshop`, `-n=shop` or `-in`.
    fn push_short_flags(&mut self, letters: &str, rest: &mut impl Iterator<Item = String>) {
        let mut letters = letters.chars();
        while let Some(letter) = letters.next() {
            let name = SHORT_FLAGS.iter().find(|(short, _)| *short == letter).map_or("", |(_, long)| long);
            let tail = letters.as_str();
            if tail.starts_with('=') || (!tail.is_empty() && self.takes_value(name)) {
                let value = tail.strip_prefix('=').unwrap_or(tail);
                return self.push_flag(name, Some(value), format!("-{letter}{tail}"), rest);
            }
            self.push_flag(name, None, format!("-{letter}"), rest);
        }
    }

    pub fn to_args(&self) -> Vec<String> {
        let spell = |word: &CommandWord| match word {
            CommandWord::Positional(text) => vec![text.clone()],
            CommandWord::Flag { spelling, .. } => spelling.clone(),
            CommandWord::Terminator => vec!["--".to_owned()],
        };
        self.words.iter().flat_map(spell).collect()
    }

    /// Only the flags that `keep` accepts, by their long names.
    pub fn keeping(&self, keep: impl Fn(&str) -> bool) -> Self {
        let kept = |word: &&CommandWord| !matches!(word, CommandWord::Flag { name, .. } if !keep(name));
        Self { words: self.words.iter().filter(kept).cloned().collect(), ..Self::default() }
    }

    pub fn without(&self, flags: &[&str]) -> Self {
        self.keeping(|name| !flags.contains(&name))
    }

    /// The same flags, after another verb and other arguments.
    pub fn with_positionals(&self, positionals: &[&str]) -> Self {
        let needs_terminator = positionals.iter().any(|text| text.starts_with('-'));
        let mut words: Vec<_> = positionals.iter().map(|&text| CommandWord::Positional(text.to_owned())).collect();
        let flags = self.words.iter().filter(|word| matches!(word, CommandWord::Flag { .. })).cloned();
        let after_verb = words.len().min(1);
        words.splice(after_verb..after_verb, flags.chain(needs_terminator.then_some(CommandWord::Terminator)));
        Self { words, ..Self::default() }
    }

    pub fn with_flag(self, name: &str, value: &str) -> Self {
        let spelling = vec![format!("--{name}={value}")];
        self.with(CommandWord::Flag { name: name.to_owned(), value: Some(value.to_owned()), spelling })
    }

    pub fn with_switch(self, name: &str) -> Self {
        self.with(CommandWord::Flag { name: name.to_owned(), value: None, spelling: vec![format!("--{name}")] })
    }

    fn with(mut self, flag: CommandWord) -> Self {
        let end =
            self.words.iter().position(|word| matches!(word, CommandWord::Terminator)).unwrap_or(self.words.len());
        self.words.insert(end, flag);
        self
    }

    /// Whether the next word would be a flag's value, or stand after `--`.
    pub fn takes_next_word_as_is(&self) -> bool {
        matches!(self.words.last(), Some(CommandWord::Flag { name, value: None, .. }) if self.takes_value(name))
            || self.words.iter().any(|word| matches!(word, CommandWord::Terminator))
    }

    /// The verb, then its arguments.
    pub fn positionals(&self) -> Vec<&str> {
        self.words
            .iter()
            .filter_map(|word| if let CommandWord::Positional(text) = word { Some(&**text) } else { None })
            .collect()
    }

    fn occurrences<'a>(&'a self, flag: &str) -> impl Iterator<Item = Option<&'a str>> {
        self.words.iter().filter_map(move |word| match word {
            CommandWord::Flag { name, value, .. } if name == flag => Some(value.as_deref()),
            _ => None,
        })
    }

    pub fn has(&self, flag: &str) -> bool {
        self.occurrences(flag).next().is_some()
    }

    pub fn values<'a>(&'a self, flag: &str) -> impl Iterator<Item = &'a str> {
        self.occurrences(flag).flatten()
    }

    /// The value where the flag last stands.
    pub fn value(&self, flag: &str) -> Option<&str> {
        self.occurrences(flag).last().flatten()
    }

    pub fn is_on(&self, flag: &str) -> bool {
        self.occurrences(flag).last().is_some_and(|value| !value.is_some_and(is_false))
    }

    pub fn verb(&self) -> Option<Verb> {
        match *self.positionals().first()? {
            "install" => Some(Verb::Install),
            "upgrade" => Some(Verb::Upgrade),
            "rollback" => Some(Verb::Rollback),
            "template" => Some(Verb::Template),
            "uninstall" | "un" | "delete" | "del" => Some(Verb::Uninstall),
            _ => None,
        }
    }

    /// `None` too where there are words to spare, since a flag that is unknown here may then have been misread.
    pub fn release(&self) -> Option<&str> {
        match (self.verb()?, self.positionals().as_slice()) {
            (Verb::Uninstall, _) => None,
            (Verb::Rollback, [_, name]) | (_, [_, name, _]) => Some(name),
            _ => None,
        }
    }

    pub fn is_dry_run(&self) -> bool {
        self.is_on("dry-run") && self.value("dry-run") != Some("none")
    }

    /// Whether Helm will change the cluster.
    pub fn deploys(&self) -> bool {
        !matches!(self.verb(), None | Some(Verb::Template)) && !self.is_dry_run()
    }

    pub fn undoes_failure(&self) -> bool {
        self.is_on("atomic") || self.is_on("rollback-on-failure")
    }

    pub fn wait(&self) -> WaitStrategy {
        match self.value("wait") {
            Some("legacy") => WaitStrategy::Legacy,
            _ if self.undoes_failure() => WaitStrategy::Default,
            Some("hookOnly") => WaitStrategy::Nothing,
            _ if self.is_on("wait") => WaitStrategy::Default,
            _ => WaitStrategy::Nothing,
        }
    }
}

/// Go's spellings of false.
fn is_false(text: &str) -> bool {
    matches!(text, "0" | "f" | "F" | "false" | "False" | "FALSE")
}

pub(super) fn is_true(text: &str) -> bool {
    matches!(text, "1" | "t" | "T" | "true" | "True" | "TRUE")
}

#[cfg(test)]
mod tests {
    use super::*;

    fn line(text: &str) -> CommandLine {
        CommandLine::parse(shell_words::split(text).unwrap())
    }

    #[test]
    fn finds_the_release_among_flags_on_both_sides_of_the_verb() {
        for text in [
            "--kube-context install upgrade --install shop ./chart --set a=b",
            "upgrade -in prod -f values.yaml shop ./chart",
            "upgrade --server-side true shop ./chart",
            "install --server-side shop ./chart",
            "install --description '--wait for it' -- shop ./chart",
            "rollback shop",
            "rollback shop 3 --dry-run",
        ] {
            assert_eq!(line(text).release(), Some("shop"), "{text}");
        }
        for text in ["install -g ./chart", "upgrade --from-the-future x shop ./chart", "list shop chart"] {
            assert_eq!(line(text).release(), None, "{text}");
        }
    }

    #[test]
    fn finds_the_release_once_it_knows_a_newer_flag() {
        let newer = line("upgrade --from-the-future x shop ./chart").rereading(vec!["from-the-future".into()]);
        assert_eq!(newer.release(), Some("shop"));
    }

    #[test]
    fn reads_each_spelling_of_a_value() {
        for flag in ["-n prod", "-nprod", "-n=prod", "-in prod", "--namespace prod", "-n old --namespace=prod"] {
            assert_eq!(line(&format!("upgrade shop chart {flag}")).value("namespace"), Some("prod"), "{flag}");
        }
    }

    #[test]
    fn reads_the_wait() {
        for (flags, wait) in [
            ("", WaitStrategy::Nothing),
            ("--wait-for-jobs", WaitStrategy::Nothing),
            ("--set --wait", WaitStrategy::Nothing),
            ("--wait --wait=false", WaitStrategy::Nothing),
            ("--wait=hookOnly --atomic=false", WaitStrategy::Nothing),
            ("--wait", WaitStrategy::Default),
            ("--wait=watcher", WaitStrategy::Default),
            ("--atomic", WaitStrategy::Default),
            ("--wait=hookOnly --rollback-on-failure", WaitStrategy::Default),
            ("--wait=legacy --rollback-on-failure", WaitStrategy::Legacy),
        ] {
            assert_eq!(line(&format!("upgrade shop chart {flags}")).wait(), wait, "{flags}");
        }
    }

    #[test]
    fn tells_a_deploy_from_a_rehearsal() {
        for (text, deploys) in [
            ("install a b", true),
            ("install a b --dry-run=none", true),
            ("install a b --dry-run=false", true),
            ("install a b --dry-run", false),
            ("upgrade a b --dry-run=server", false),
            ("template a b --wait", false),
        ] {
            assert_eq!(line(text).deploys(), deploys, "{text}");
        }
    }

    #[test]
    fn gives_back_what_it_was_given() {
        let args = ["-nprod", "upgrade", "--set", "a=b c", "-f", "-", "--new", "x", "--wait=legacy", "--", "-a", ""];
        assert_eq!(CommandLine::parse(args.map(str::to_owned)).to_args(), args);
    }
}
