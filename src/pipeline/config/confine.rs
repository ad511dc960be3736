//! Keeps a checkout's own files from widening what a run reads or writes. A pull request can change the configuration
//! and add links, and the log of its check is public.

use std::path::{Component, Path, PathBuf};

use miette::miette;

use crate::base::disk::Disk;
use crate::base::text::printable;
use crate::source::paths;

/// A list of paths, separated as in `PATH`.
const ALLOW_VARIABLE: &str = "WAITLINT_ALLOW_PATH";
/// As many as Linux follows.
const MAX_LINKS: usize = 40;

/// The places that a configuration file may name.
#[derive(Clone, Debug, Default)]
pub struct AllowedPaths {
    /// None for a file that is the caller's own, which may name any place.
    checkout: Option<PathBuf>,
    opened_by_caller: Vec<PathBuf>,
}

impl AllowedPaths {
    /// For a file that was found in `folder`. `flagged` are the paths of `--allow-path`.
    pub fn of_checkout(folder: &Path, flagged: &[PathBuf]) -> Self {
        let folder = paths::real(folder);
        let outermost = || folder.ancestors().take_while(|above| !paths::is_catch_all(above)).last();
        let checkout = paths::checkout(&folder).or_else(outermost).unwrap_or(&folder).to_owned();
        Self { checkout: Some(checkout), ..Self::of_caller(flagged) }
    }

    pub fn of_caller(flagged: &[PathBuf]) -> Self {
        let variable = std::env::var_os(ALLOW_VARIABLE).unwrap_or_default();
        let named = std::env::split_paths(&variable).chain(flagged.iter().cloned());
        let named = named.filter(|path| !path.as_os_str().is_empty());
        Self { checkout: None, opened_by_caller: named.map(|path| paths::real(&path)).collect() }
    }

    /// For a path that the caller named, or that no configuration did.
    pub fn widened_to_caller(&self) -> Self {
        Self { checkout: None, ..self.clone() }
    }

    /// Fails unless `path`, which need not exist, may be used. `role` names it, as in "the facts file".
    pub fn admit(&self, disk: &Disk, role: &str, path: &Path) -> miette::Result<()> {
        let name = printable(&paths::shown(path).to_string_lossy()).into_owned();
        let Some(route) = LinkRoute::of(disk, path) else { miette::bail!("{role} {name} is a loop of links") };
        let is_inside = self.checkout.as_ref().map_or(route.link_out().is_none(), |top| is_within(&route.end, top));
        if is_inside || self.opened_by_caller.iter().any(|opened| is_within(&route.end, opened)) {
            return Ok(());
        }
        if is_of_git(&route.end) {
            let help = "Git's own files may hold a token, so a checkout cannot have them read";
            return Err(miette!(help = help, "{role} {name} leads into .git"));
        }
        let help = format!("a checkout cannot open other places itself: name it with --allow-path or {ALLOW_VARIABLE}");
        Err(miette!(help = help, "{role} {name} is outside the checkout"))
    }
}

/// Where a path leads, and through which links.
pub struct LinkRoute {
    /// With no link in it. It need not exist.
    pub end: PathBuf,
    /// Each link that a checkout holds, with the top of that checkout.
    checkout_links: Vec<(PathBuf, PathBuf)>,
}

impl LinkRoute {
    /// None for a loop of links.
    pub fn of(disk: &Disk, path: &Path) -> Option<Self> {
        let mut route = Self { end: PathBuf::new(), checkout_links: Vec::new() };
        let mut rest = paths::working_folder().join(path);
        'links: for _ in 0..=MAX_LINKS {
            let mut steps = rest.components();
            while let Some(step) = steps.next() {
                match step {
                    Component::ParentDir => _ = route.end.pop(),
                    Component::CurDir => {}
                    step => route.end.push(step),
                }
                if let Some(target) = disk.link_target(&route.end) {
                    let link = route.end.clone();
                    route.end.pop();
                    if let Some(top) = checkout_around(&route.end) {
                        route.checkout_links.push((link, top.to_owned()));
                    }
                    rest = target.join(steps.as_path());
                    continue 'links;
                }
            }
            return Some(route);
        }
        None
    }

    /// A link by which the path leaves a checkout, or enters Git's own files.
    pub fn link_out(&self) -> Option<&Path> {
        self.checkout_links.iter().find(|(_, top)| !is_within(&self.end, top)).map(|(link, _)| link.as_path())
    }
}

/// An unpacked archive has no `.git`, so there the working folder is taken for the checkout.
fn checkout_around(folder: &Path) -> Option<&Path> {
    let working = paths::working_folder();
    paths::checkout(folder)
        .or_else(|| (folder.starts_with(working) && !paths::is_catch_all(working)).then_some(working))
}

fn is_within(real: &Path, top: &Path) -> bool {
    real.strip_prefix(top).is_ok_and(|rest| !is_of_git(rest))
}

/// Some file systems ignore letter case.
fn is_of_git(real: &Path) -> bool {
    real.iter().any(|name| name.eq_ignore_ascii_case(".git"))
}
