//! Finds the values that switch on a chart's optional hooks. Those are where deadlocks hide, since the defaults never
//! run them.

use std::collections::BTreeSet;
use std::path::Path;

use foldhash::HashSet;

use super::actions;
use crate::manifest::Object;
use crate::source::{Snapshot, walk};

const HOOK_KEYS: [&str; 2] = ["helm.sh/hook", "argocd.argoproj.io/hook"];

/// The paths of the values that are false by default, and alone keep a hook's template out of what was `rendered`.
pub fn of_idle_hooks<'a>(
    files: &Snapshot,
    chart: &Path,
    rendered: impl Iterator<Item = &'a Object>,
) -> BTreeSet<String> {
    let Some(defaults) = files.values(&chart.join("values.yaml")).ok().and_then(|it| it.first().cloned()) else {
        return BTreeSet::new();
    };
    let is_off = |path: &&str| path.split('.').fold(defaults.value(), |values, key| &values[key]) == false;
    let used: HashSet<&str> = rendered.filter_map(|object| Some(object.template()?.split_once('/')?.1)).collect();
    let mut switches = BTreeSet::new();
    for file in walk::all_files(files.disk_below(chart), &chart.join("templates")).unwrap_or_default() {
        let name = file.strip_prefix(chart).ok().and_then(Path::to_str).unwrap_or_default();
        if let Some(source) = (!used.contains(name)).then(|| files.source(&file).ok()).flatten()
            && runs_in_a_deploy(source.text())
        {
            switches.extend(actions::guarding_values(source.text()).into_iter().filter(is_off).map(str::to_owned));
        }
    }
    switches
}

/// Whether it holds a hook that is waited for, and is no test.
fn runs_in_a_deploy(template: &str) -> bool {
    let is_hook = |line: &str| HOOK_KEYS.iter().any(|key| line.contains(key)) && !line.contains("hook-");
    ["kind: Job", "kind: Pod\n"].iter().any(|kind| template.contains(kind))
        && template.lines().any(|line| is_hook(line) && !line.contains("test"))
}
