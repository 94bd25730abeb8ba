# Answers a question about one attribute of a flake, in traces.
#
# It takes the attribute's path, whether to list a set's names, and when to instantiate a derivation.
# Given `null`, it marks the end of an answer.
{ outputs, systems, configurations, marker, ... }:
let
  inherit (builtins) elemAt foldl' head isAttrs;

  report = event: builtins.trace (marker + builtins.toJSON event);

  isDerivation = value: (value.type or null) == "derivation";

  # A path that was only typed is not in its own context. It may be missing, or another project's.
  isInstantiated = path: builtins.getContext path ? ${builtins.unsafeDiscardStringContext path};

  # Hydra calls a job that is a function of a set, with no arguments. A functor may stand for one.
  asJob =
    value:
    if value ? __functor && !isDerivation value then
      asJob (value.__functor value)
    else if builtins.isFunction value && builtins.match ".*<attrspat.*" (builtins.toXML value) != null then
      value { }
    else
      value;

  # A list of the value at a path, or an empty one.
  select =
    prepare: value: path:
    foldl' (found: name: if found != [ ] && head found ? ${name} then [ (prepare (head found).${name}) ] else [ ]) [
      value
    ] path;

  # The top-level build, if this is a configuration.
  asBuild =
    path: value:
    let
      places = if builtins.length path == 2 then configurations.${head path} or [ ] else [ ];
    in
    foldl' (value: place: if isDerivation value then value else head (select (it: it) value place ++ [ value ])) value places;

  seconds =
    value: name:
    let
      given = value.meta.${name} or null;
    in
    if builtins.isInt given && given > 0 then given else null;

  instantiate =
    build: value:
    let
      system = if builtins.isString (value.system or null) then value.system else "builtin";
      native = system == "builtin" || systems == [ ] || builtins.elem system systems;
    in
    if !native && build == "Native" then
      report { other_system = system; }
    else
      report "wanted" report {
        derivation = {
          path = if isInstantiated value.drvPath then value.drvPath else null;
          timeout = seconds value "timeout";
          max_silence = seconds value "maxSilent";
        };
      };

  visit =
    path: list: build:
    let
      found = select (if head path == "hydraJobs" then asJob else it: it) outputs path;
      value = if build == "Never" then head found else asBuild path (head found);
    in
    if found == [ ] then
      report "absent"
    else if path != [ ] && isDerivation value then
      if build == "Never" then report "unwanted" else instantiate build value
    else if isAttrs value then
      report {
        set.names = if list then builtins.attrNames value else [ ];
        set.recurse = build != "Never" && (value.recurseForDerivations or false) == true;
      }
    else
      report { other = builtins.typeOf value; };
in
path: if path == null then report "end" null else list: build: visit path list build null
