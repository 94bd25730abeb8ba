//! What a flake asks of `builtins.fetchTree` and `builtins.getFlake`. It is fetched and checked as an
//! input is, but must be locked, and none of it may be local.

use serde::Deserialize;
use serde_json::{Map, Value};

use super::literal::quoted;
use super::lock::{Locked, Metadata};
use super::reference::{Location, check_reference, is_locked};
use super::session::{Error, Runner, Session};

/// The argument of either function, as `scope.nix` passes it on.
#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
enum Request {
    Flake(String),
    Tree(Tree),
}

#[derive(Deserialize)]
#[serde(untagged)]
enum Tree {
    Reference(String),
    Attributes(Locked),
}

impl<R: Runner> Session<'_, R> {
    /// The graph of what was asked for, whose trees are then in the store, or else a message.
    pub(super) async fn fetch_requested(
        &self,
        request: &str,
        may_download: bool,
    ) -> Result<Value, Error<R::Stop>> {
        let graph = async {
            let mut metadata = self.lock_requested(request, may_download).await?;
            self.store_trees(&mut metadata, &[]).await?;
            Ok(metadata.graph()?)
        };
        match graph.await {
            Err(Error::Flake(why)) => Ok(format!("cannot fetch {request}: {why}").into()),
            graph => graph,
        }
    }

    async fn lock_requested(
        &self,
        request: &str,
        may_download: bool,
    ) -> Result<Metadata, Error<R::Stop>> {
        let request = serde_json::from_str(request)
            .map_err(|_| "getFlake takes a string, and fetchTree a string or a set".to_owned())?;
        check(&request, may_download)?;
        let attributes = match request {
            Request::Flake(reference) => return self.lock(&reference, &[]).await,
            Request::Tree(Tree::Reference(url)) => Map::from_iter([("url".into(), url.into())]),
            Request::Tree(Tree::Attributes(Locked(attributes))) => attributes,
        };
        let mut input = String::from("flake = false;");
        for (name, value) in attributes {
            let value = match value {
                Value::String(text) => quoted(&text),
                Value::Bool(_) | Value::Number(_) => value.to_string(),
                _ => return Err(format!("{name} must be a string, a Boolean or a number").into()),
            };
            input += &format!(" {} = {value};", quoted(&name));
        }
        let flake = format!("{{ inputs.tree = {{ {input} }}; outputs = _: {{ }}; }}");
        self.write_flake("request", [("flake.nix", flake)]).await?;
        let metadata = self.lock("path:./request", &[]).await?;
        Ok(metadata.into_input("tree").ok_or_else(|| "it is not a tree".to_owned())?)
    }
}

fn check(request: &Request, may_download: bool) -> Result<(), String> {
    let (location, is_locked) = match request {
        Request::Flake(reference) | Request::Tree(Tree::Reference(reference)) => {
            (Location::of(reference), is_locked(reference))
        }
        Request::Tree(Tree::Attributes(tree)) => {
            (tree.location(), tree.text("rev").or(tree.text("narHash")).is_some())
        }
    };
    if location != Location::Remote {
        return Err(
            "fetchTree and getFlake are forbidden all but remote sources; make it an input".into(),
        );
    }
    if !is_locked {
        return Err("it is not locked; give its rev or narHash".into());
    }
    if !may_download {
        return Err("downloads are forbidden on this worker; make it an input".into());
    }
    match request {
        Request::Flake(reference) | Request::Tree(Tree::Reference(reference)) => {
            check_reference(reference, &[])
        }
        Request::Tree(Tree::Attributes(tree))
            if tree.text("ref").is_some_and(|it| it.starts_with('-')) =>
        {
            Err("its ref begins with a dash".into())
        }
        Request::Tree(Tree::Attributes(_)) => Ok(()),
    }
}
