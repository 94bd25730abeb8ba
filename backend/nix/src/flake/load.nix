# The flake that a graph describes, from trees that are in the store already.
#
# Nix's own loader would lock the flake again, and forget its revision if the lock file has a gap.
import: graph:
let
  load =
    _: node:
    let
      sourceInfo = node.info // {
        outPath =
          if node.unavailable or null != null then
            abort node.unavailable
          else
            builtins.fetchTarball {
              url = graph.url;
              sha256 = node.info.narHash;
            };
      };
      tree = sourceInfo // {
        inherit sourceInfo;
        outPath = sourceInfo.outPath + node.directory;
      };
      inputs = builtins.mapAttrs (_: key: loaded.${key}) node.inputs;
      outputs = (import "${tree.outPath}/flake.nix").outputs (inputs // { inherit self; });
      self = outputs // tree // {
        inherit inputs outputs;
        _type = "flake";
      };
    in
    if node.flake then self else tree;

  loaded = builtins.mapAttrs load graph.nodes;
in
{
  root = loaded.${graph.root};
  trees = builtins.attrValues (
    builtins.mapAttrs (key: node: (load key (node // { flake = false; })).sourceInfo) graph.nodes
  );
}
