//! Every link leads somewhere.

use std::fs;
use std::path::Path;

use regex::Regex;

use crate::page::Page;
use crate::support::project;

/// The anchors that GitHub gives the headings of a page.
fn anchors(page: &Page) -> Vec<String> {
    let anchor = |heading: &str| {
        let title = heading.trim_start_matches('#').trim().to_lowercase().replace(' ', "-");
        title.chars().filter(|it| it.is_alphanumeric() || "-_".contains(*it)).collect()
    };
    page.prose().lines().filter(|line| line.starts_with('#')).map(anchor).collect()
}

fn leads_somewhere(from: &Page, target: &str) -> bool {
    let (file, anchor) = target.split_once('#').unwrap_or((target, ""));
    let path = if file.is_empty() { from.path.clone().into() } else { Path::new(&from.path).with_file_name(file) };
    let path = path.to_str().unwrap();
    project(path).exists() && (anchor.is_empty() || anchors(&Page::read(path)).iter().any(|it| it == anchor))
}

fn targets(page: &Page) -> Vec<String> {
    let link = Regex::new(r"\]\(([^)\s]+)\)").unwrap();
    link.captures_iter(&page.prose()).map(|found| found[1].to_owned()).filter(|it| !it.contains("://")).collect()
}

#[test]
fn each_link_has_its_file_and_its_heading() {
    let mut broken = Vec::new();
    for page in Page::all() {
        let dead = targets(&page).into_iter().filter(|target| !leads_somewhere(&page, target));
        broken.extend(dead.map(|target| format!("{}: {target}", page.path)));
    }
    assert!(broken.is_empty(), "{broken:#?}");
}

#[test]
fn the_readme_links_to_every_page() {
    let linked = targets(&Page::read("README.md"));
    for page in Page::all().iter().filter(|page| page.path != "README.md") {
        assert!(linked.contains(&page.path), "{}", page.path);
    }
}

#[test]
fn each_page_that_the_source_names_exists() {
    let name = Regex::new(r"\bdocs/[a-z-]+\.md").unwrap();
    let folders = ["src", "tests", "benches", "scripts", "schemas", "action.yml"];
    for entry in folders.into_iter().flat_map(|folder| ignore::Walk::new(project(folder))) {
        let file = entry.unwrap().into_path();
        for page in name.find_iter(&fs::read_to_string(&file).unwrap_or_default()) {
            assert!(project(page.as_str()).exists(), "{} names {}", file.display(), page.as_str());
        }
    }
}
