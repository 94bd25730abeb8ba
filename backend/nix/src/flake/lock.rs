//! A flake's lock graph as Nix reports it, and the two small flakes that are made from it: one to
//! get all its trees, and one to evaluate it from them.

use std::collections::BTreeMap;

use chrono::DateTime;
use serde::Deserialize;
use serde_json::{Map, Value, json};

use super::confinement::STORED;
use super::reference::{FORGES, Location, lies_within, refusal};
use super::session::File;

/// The path of a tree that Nix is to find in the store by its hash.
pub(super) const NOWHERE: &str = "/dev/null/tree";
/// How many `follows` or relative inputs may lead to one another, which bounds a cycle of them.
const MAX_HOPS: usize = 100;

/// The answer of `nix flake metadata`.
#[derive(Deserialize)]
pub(super) struct Metadata {
    locked: Locked,
    locks: Locks,
    /// The reference that leads to the flake as it was locked.
    #[serde(default)]
    url: String,
}

#[derive(Deserialize)]
struct Locks {
    root: String,
    nodes: BTreeMap<String, Node>,
}

#[derive(Default, Deserialize)]
struct Node {
    #[serde(default)]
    inputs: BTreeMap<String, Edge>,
    /// Absent for the root node.
    locked: Option<Locked>,
    flake: Option<bool>,
    /// The input to whose directory a relative path is relative. Older versions leave it out.
    parent: Option<Vec<String>>,
    /// Why its tree could not be fetched.
    #[serde(skip)]
    unavailable: Option<String>,
}

#[derive(Deserialize)]
#[serde(untagged)]
enum Edge {
    Node(String),
    Follows(Vec<String>),
}

/// The attributes that say where a tree is from, and what is in it.
#[derive(Deserialize)]
pub(super) struct Locked(pub(super) Map<String, Value>);

impl Locked {
    pub(super) fn text(&self, name: &str) -> Option<&str> {
        self.0.get(name)?.as_str()
    }

    pub(super) fn address(&self) -> &str {
        let name = if self.text("type") == Some("path") { "path" } else { "url" };
        self.text(name).unwrap_or_default()
    }

    pub(super) fn location(&self) -> Location<'_> {
        match self.text("type").unwrap_or_default() {
            "path" if self.address().starts_with('/') => Location::Local(self.address()),
            "path" => Location::Relative(self.address()),
            "git" | "hg" | "tarball" | "file" => match Location::of(self.address()) {
                Location::Relative(_) => Location::Unknown,
                location => location,
            },
            kind if FORGES.contains(&kind) => Location::Remote,
            _ => Location::Unknown,
        }
    }

    pub(super) fn has_submodules(&self) -> bool {
        self.0.get("submodules") == Some(&Value::Bool(true))
    }

    /// What Nix gives a flake as an input's `sourceInfo`, but for `outPath`.
    fn source_info(&self) -> Map<String, Value> {
        let mut info = self.0.clone();
        let shown = ["narHash", "rev", "revCount", "dirtyRev", "dirtyShortRev", "lastModified"];
        info.retain(|name, _| shown.contains(&name.as_str()));
        if let Some(short) = self.text("rev").and_then(|revision| revision.get(..7)) {
            info.insert("shortRev".into(), short.into());
        }
        let modified = self.0.get("lastModified").and_then(Value::as_i64);
        if let Some(time) = modified.and_then(|secs| DateTime::from_timestamp(secs, 0)) {
            info.insert("lastModifiedDate".into(), time.format("%Y%m%d%H%M%S").to_string().into());
        }
        if self.text("type") == Some("git") {
            info.insert("submodules".into(), self.has_submodules().into());
        }
        info
    }

    /// The reference of a work tree that has uncommitted changes.
    fn work_tree(&self) -> Option<String> {
        let kind = self.text("type").filter(|kind| matches!(*kind, "git" | "hg"))?;
        let options = if self.has_submodules() { "?submodules=1" } else { "" };
        self.text("rev").is_none().then(|| {
            format!("{kind}+{}{options}", self.address().split('?').next().unwrap_or_default())
        })
    }

    /// This source as an entry of a lock file.
    fn pinned(&self) -> Value {
        if self.work_tree().is_some() {
            // No lock file may name uncommitted changes, but they have been put in the store.
            return json!({"type": "path", "path": NOWHERE, "narHash": self.text("narHash")});
        }
        let mut pinned = self.0.clone();
        pinned.retain(|name, _| name != "dir" && name != "__final");
        pinned.into()
    }
}

impl Metadata {
    pub(super) fn revision(&self) -> Option<&str> {
        self.locked.text("rev")
    }

    /// The graph of nothing but one input's tree.
    pub(super) fn into_input(mut self, key: &str) -> Option<Self> {
        let locked = self.locks.nodes.remove(key)?.locked?;
        let root = Node { flake: Some(false), ..Node::default() };
        self.locks.nodes = [(self.locks.root.clone(), root)].into();
        Some(Self { locked, ..self })
    }

    /// The names and references of the trees that cannot be got by their hash. A Nix that reads trees
    /// lazily has not put uncommitted changes in the store, and may not have hashed the flake at all.
    pub(super) fn unpinned(&self) -> Vec<(String, String)> {
        let trees = self.trees().filter_map(|(key, locked)| {
            let unhashed = locked.text("narHash").is_none().then(|| self.url.clone());
            Some((key.into(), locked.work_tree().or(unhashed)?))
        });
        trees.collect()
    }

    pub(super) fn set_hash(&mut self, key: &str, nar_hash: String) {
        let own = self.locks.nodes.get_mut(key).and_then(|node| node.locked.as_mut());
        own.unwrap_or(&mut self.locked).0.insert("narHash".into(), nar_hash.into());
    }

    /// Makes an input an error for whatever uses it. Nothing can do without the flake itself.
    pub(super) fn give_up(&mut self, key: &str, error_text: String) -> Result<String, String> {
        let node = self.locks.nodes.get_mut(key).filter(|_| key != self.locks.root);
        let Some(node) = node else { return Err(error_text) };
        Ok(node
            .unavailable
            .insert(format!("the input {key:?} cannot be fetched: {error_text}"))
            .clone())
    }

    /// The flake and its inputs by name, but for those within another's tree and those given up.
    pub(super) fn trees(&self) -> impl Iterator<Item = (&str, &Locked)> {
        let all = self.locks.nodes.iter().filter(|(_, node)| node.unavailable.is_none());
        let all = all.map(|(key, _)| (key.as_str(), self.locked(key)));
        all.filter(|(_, locked)| !matches!(locked.location(), Location::Relative(_)))
    }

    /// Refuses a graph with a source that is not allowed. This looks at the disk.
    pub(super) fn check(&self, allowed_paths: &[String]) -> Result<(), String> {
        for (key, locked) in self.trees() {
            let what = match key == self.locks.root {
                true => "the flake".into(),
                false => format!("the input {key:?} at"),
            };
            match locked.location() {
                Location::Remote => {}
                Location::Local(path) if lies_within(path, allowed_paths) => {}
                _ => return Err(refusal(&what, locked.address())),
            }
            if locked.text("narHash").is_none()
                && key != self.locks.root
                && locked.work_tree().is_none()
            {
                return Err(format!(
                    "the input {key:?} has no narHash in flake.lock; lock it again"
                ));
            }
        }
        self.locks.nodes.keys().try_for_each(|key| self.place(key, MAX_HOPS).map(drop))
    }

    /// A flake whose inputs are some of the trees, for `nix flake archive` to get. Given the flake
    /// itself, that would lock it again, and might get something other than what was checked.
    pub(super) fn archive_flake(&self, keys: &[String]) -> [File; 2] {
        let (mut declarations, mut inputs, mut nodes) = (String::new(), Map::new(), Map::new());
        for (index, locked) in keys.iter().map(|key| self.locked(key)).enumerate() {
            let id = format!("tree{index}");
            declarations +=
                &format!(r#"{id} = {{ type = "indirect"; id = "{id}"; flake = false; }}; "#);
            let original = json!({"type": "indirect", "id": id});
            let node = json!({"flake": false, "original": original, "locked": locked.pinned()});
            inputs.insert(id.clone(), id.clone().into());
            nodes.insert(id, node);
        }
        nodes.insert("root".into(), json!({"inputs": inputs}));
        [
            ("flake.nix", format!("{{ inputs = {{ {declarations}}}; outputs = _: {{ }}; }}\n")),
            ("flake.lock", json!({"version": 7, "root": "root", "nodes": nodes}).to_string()),
        ]
    }

    /// A flake without inputs that has this one's outputs, wherever all the trees are in the store.
    pub(super) fn offline_flake(&self) -> Result<[File; 3], String> {
        let outputs = "(import ./load.nix import (builtins.fromJSON (builtins.readFile ./graph.json))).root.outputs";
        Ok([
            ("flake.nix", format!("{{ outputs = _: {outputs}; }}\n")),
            ("load.nix", include_str!("load.nix").into()),
            ("graph.json", self.graph()?.to_string()),
        ])
    }

    /// What `load.nix` takes.
    pub(super) fn graph(&self) -> Result<Value, String> {
        let mut nodes = Map::new();
        for (key, node) in &self.locks.nodes {
            let (tree, directory) = self.place(key, MAX_HOPS)?;
            let inputs =
                node.inputs.iter().map(|(name, edge)| Ok((name, self.follow(edge, MAX_HOPS)?)));
            let node = json!({
                "info": self.locked(tree).source_info(),
                "unavailable": self.locks.nodes.get(tree).and_then(|node| node.unavailable.as_ref()),
                "directory": directory.iter().flat_map(|name| ["/", name]).collect::<String>(),
                "flake": node.flake.unwrap_or(true),
                "inputs": inputs.collect::<Result<BTreeMap<_, _>, String>>()?,
            });
            nodes.insert(key.clone(), node);
        }
        Ok(json!({"url": STORED, "root": self.locks.root, "nodes": nodes}))
    }

    fn locked(&self, key: &str) -> &Locked {
        self.locks.nodes.get(key).and_then(|node| node.locked.as_ref()).unwrap_or(&self.locked)
    }

    /// The name of the tree that holds a node, and the names that lead to its directory there.
    fn place<'a>(&'a self, key: &'a str, hops: usize) -> Result<(&'a str, Vec<&'a str>), String> {
        let locked = self.locked(key);
        let ((tree, mut directory), relative) = match locked.location() {
            Location::Relative(path) => (self.place(self.parent(key)?, spend(hops)?)?, path),
            _ => ((key, Vec::new()), ""),
        };
        for name in relative.split('/').chain(locked.text("dir").unwrap_or_default().split('/')) {
            match name {
                "" | "." => {}
                ".." if directory.pop().is_some() => {}
                ".." => return Err(format!("the input {key:?} leads out of its flake's tree")),
                name => directory.push(name),
            }
        }
        Ok((tree, directory))
    }

    fn parent(&self, key: &str) -> Result<&str, String> {
        if let Some(path) = self.locks.nodes.get(key).and_then(|node| node.parent.as_ref()) {
            return self.descend(path, MAX_HOPS);
        }
        let leads_here = |edge: &Edge| matches!(edge, Edge::Node(other) if other == key);
        let owner = self.locks.nodes.iter().find(|(_, node)| node.inputs.values().any(leads_here));
        owner.map(|(key, _)| key.as_str()).ok_or_else(|| format!("no flake has the input {key:?}"))
    }

    fn follow<'a>(&'a self, edge: &'a Edge, hops: usize) -> Result<&'a str, String> {
        match edge {
            Edge::Node(key) => Ok(key),
            Edge::Follows(path) => self.descend(path, spend(hops)?),
        }
    }

    fn descend(&self, path: &[String], hops: usize) -> Result<&str, String> {
        path.iter().try_fold(self.locks.root.as_str(), |key, name| {
            let edge = self.locks.nodes.get(key).and_then(|node| node.inputs.get(name));
            let missing =
                || format!("flake.lock refers to an input {:?} that it lacks", path.join("/"));
            self.follow(edge.ok_or_else(missing)?, hops)
        })
    }
}

fn spend(hops: usize) -> Result<usize, String> {
    hops.checked_sub(1)
        .ok_or_else(|| "the inputs in flake.lock refer to each other in a cycle".into())
}
