//! Finds the projects that a repository holds: at its root, or else in its folders.

use std::collections::BTreeSet;

use super::Tree;
use crate::ecosystem::Ecosystem;
use crate::languages::ALL;
use crate::layout::is_aside;

const MAX_DEPTH: usize = 2;
/// More than these are a collection of samples, not the parts of one product.
const MAX_FOLDERS: usize = 4;

/// One language's project, in one folder.
pub struct Part<'a> {
    /// Empty at the root, and else ends in `/`.
    pub prefix: &'a str,
    pub ecosystem: &'static Ecosystem,
}

pub fn parts<'a>(tree: &Tree<'a>) -> Vec<Part<'a>> {
    let mut parts: Vec<_> = parts_at(tree, "").collect();
    // The root's manifest may only hold some tools, with the product in a folder.
    let main = main_language(tree);
    if !parts.iter().any(|part| Some(part.ecosystem) == main) {
        parts.extend(nested(tree, &parts));
    }
    if parts.is_empty() {
        let bare = ALL.iter().copied().filter(|ecosystem| (ecosystem.needs_no_manifest)(tree));
        let bare = bare.rev().max_by_key(|ecosystem| tree.sources(ecosystem).count());
        parts.extend(bare.map(|ecosystem| Part { prefix: "", ecosystem }));
    }
    parts
}

/// The language that has the most files.
pub fn main_language(tree: &Tree) -> Option<&'static Ecosystem> {
    let size = |ecosystem| tree.sources(ecosystem).filter(|path| !is_aside(path)).count();
    let sizes = ALL.iter().rev().map(|ecosystem| (*ecosystem, size(ecosystem)));
    let sizes = sizes.filter(|(ecosystem, size)| *size > 0 && !ecosystem.files.roots.is_empty());
    sizes.max_by_key(|(_, size)| *size).map(|(ecosystem, _)| ecosystem)
}

fn parts_at<'a>(tree: &Tree, prefix: &'a str) -> impl Iterator<Item = Part<'a>> {
    let folder = tree.within(prefix);
    let mut present: Vec<_> = ALL.iter().copied().filter(|it| it.applies(&folder)).collect();
    // A manifest with no code in its language is there for a package index or a tool.
    let has_code = |ecosystem: &&Ecosystem| folder.sources(ecosystem).next().is_some();
    if present.iter().any(has_code) {
        present.retain(has_code);
    }
    present.into_iter().map(move |ecosystem| Part { prefix, ecosystem })
}

/// The outermost projects of the languages that have none at the root.
fn nested<'a>(tree: &Tree<'a>, at_root: &[Part]) -> Vec<Part<'a>> {
    let folders = tree.paths().filter(|path| !is_aside(path)).filter_map(|path| {
        let prefix = &path[..=path.rfind('/')?];
        (prefix.matches('/').count() <= MAX_DEPTH).then_some(prefix)
    });
    let mut found: Vec<Part> = Vec::new();
    for prefix in folders.collect::<BTreeSet<_>>() {
        if !found.iter().any(|outer| prefix.starts_with(outer.prefix)) {
            found.extend(
                parts_at(tree, prefix)
                    .filter(|part| at_root.iter().all(|root| root.ecosystem != part.ecosystem)),
            );
        }
    }
    if found.len() > MAX_FOLDERS { Vec::new() } else { found }
}
