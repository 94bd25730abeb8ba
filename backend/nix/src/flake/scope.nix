# A flake's outputs, evaluated with a `fetchTree` and a `getFlake` of our own.
#
# Nix's own would read any local path, so they are switched off. Ours look in `fetched`, and ask for
# what is not there by an error. The worker then checks and fetches that as it would an input.
{ load, source, fetched, marker, ... }:
let
  inherit (builtins) elemAt filter foldl' head isString mapAttrs;

  flake = load cachedImport (
    builtins.fromJSON (builtins.readFile "${builtins.fetchTarball source}/graph.json")
  );

  loaded = mapAttrs (
    _: answer: if isString answer then abort answer else (load cachedImport answer).root
  ) fetched;

  request =
    what:
    let
      key = builtins.unsafeDiscardStringContext (builtins.toJSON what);
    in
    loaded.${key} or (abort (marker + key + marker));

  fetchTree =
    tree:
    let
      inputs = filter (input: input.narHash == tree.narHash or null) flake.trees;
    in
    if inputs != [ ] then head inputs else (request { inherit tree; }).sourceInfo;

  # Nix's own takes any path in the store, where other projects' are too.
  appendContext =
    text: context:
    let
      isOwn =
        path:
        builtins.getContext text ? ${path}
        || builtins.pathExists path
        || builtins.any (tree: tree.outPath == path) flake.trees;
      others = filter (path: !isOwn path) (builtins.attrNames context);
    in
    if others == [ ] then
      builtins.appendContext text context
    else
      throw "builtins.appendContext of '${head others}' is forbidden, as the flake may not read it";

  replacements = {
    inherit fetchTree;
    import = cachedImport;
    scopedImport = more: scopedImport (scope // more);
  };

  # Older versions of Nix can only be confined in impure mode, which has these two.
  impure = [ "currentSystem" "currentTime" ];

  scope = replacements // {
    __currentSystem = scope.builtins.currentSystem;
    __currentTime = scope.builtins.currentTime;
    __appendContext = appendContext;
    __getFlake = scope.builtins.getFlake;
    builtins = removeAttrs builtins impure // replacements // {
      inherit (scope) builtins;
      inherit appendContext;
      getFlake = flake: request { inherit flake; };
    };
  };

  # Unlike `import`, `scopedImport` evaluates a file anew each time. So each source has a lazy tree
  # of its files, and the sources hang in a lazy tree of all strings, a character at each level.
  directory = path: {
    value = scopedImport scope path;
    entries = mapAttrs (
      name: type:
      let
        entry = directory (path + "/${name}");
      in
      if type == "directory" then entry else { inherit (entry) value; }
    ) (builtins.readDir path);
  };

  characters = text: builtins.genList (at: builtins.substring at 1 text) (builtins.stringLength text);
  alphabet = builtins.listToAttrs (
    map (name: { inherit name; value = null; }) (
      characters "/-_.0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"
    )
  );
  spelling = text: {
    next = mapAttrs (character: _: spelling (text + character)) alphabet;
    # In a store outside /nix, older versions find a store path only by its context.
    source = directory (
      if builtins.pathExists (/. + text) then /. + text else builtins.appendContext text { ${text}.path = true; }
    );
  };
  sources = spelling "";

  cachedImport =
    path:
    let
      text = builtins.unsafeDiscardStringContext (toString path);
      parts = builtins.match "(/[-/_.0-9a-zA-Z]*/[0-9a-z]{32}-source)(/.*)?" text;
      root = foldl' (node: character: node.next.${character}) sources (characters (head parts));
      below = if elemAt parts 1 == null then "" else elemAt parts 1;
      names = filter (name: isString name && name != "") (builtins.split "/" below);
      file = foldl' (parent: name: parent.entries.${name} or { }) root.source names;
    in
    # Looking for the path also realises a derivation that it lies in.
    if parts != null && builtins.pathExists path && file ? value then file.value else scopedImport scope path;
in
flake.root.outputs
