# Walks a flake's attributes in sorted order, and reports each step as a trace.
#
# Most errors end the process, so the last step that was reported names the attribute at fault,
# and the next process resumes after it.
{ source, patterns, resume, limit, maxDepth, marker }:
let
  inherit (builtins) head tail;

  outputs = (import "${builtins.fetchTarball source}/flake.nix").outputs { };

  report = event: builtins.trace (marker + builtins.toJSON event);

  seconds =
    value: name:
    let
      given = value.meta.${name} or null;
    in
    if builtins.isInt given && given > 0 then given else null;

  childrenOf =
    isDerivation: steps: value:
    if !builtins.isAttrs value then
      [ ]
    else if steps == [ ] then
      if (value.recurseForDerivations or false) == true then builtins.attrNames value else [ ]
    else if head steps == null then
      if isDerivation then [ ] else builtins.attrNames value
    else
      builtins.filter (name: value ? ${name}) [ (head steps) ];

  # `done` is the path from here of the last attribute that is dealt with, or null if none is.
  # `room` is how many more targets this process may find; the result is what is left of it.
  visit =
    pattern: path: steps: done: value: room:
    let
      isDerivation = path != [ ] && (value.type or null) == "derivation";
      names = childrenOf isDerivation steps value;
      ahead = builtins.filter (name: done == null || name >= head done) names;
      visitChild =
        room: name:
        visit pattern (path ++ [ name ]) (if steps == [ ] then [ ] else tail steps) (
          if done != null && name == head done then tail done else null
        ) value.${name} room;
      found = {
        # A path that was only typed has no context, and need not be in the store.
        derivation = if builtins.hasContext value.drvPath then value.drvPath else null;
        timeout = seconds value "timeout";
        max_silence = seconds value "maxSilent";
      };
    in
    if room == 0 || done == [ ] then
      room
    else
      report { entered = { inherit pattern path; }; } (
        if steps == [ ] && isDerivation then
          report { inherit found; } (room - 1)
        else if builtins.length path >= maxDepth && names != [ ] then
          throw "sets with recurseForDerivations are nested too deeply here"
        else
          # A name that cannot be reported must fail here, and not pass for its neighbour's fault.
          builtins.seq (builtins.toJSON names) (builtins.foldl' visitChild room ahead)
      );

  visitPattern =
    room: index:
    if index < resume.pattern then
      room
    else
      visit index [ ] (builtins.elemAt patterns index) (
        if index == resume.pattern then resume.path else null
      ) outputs room;

  indices = builtins.genList (index: index) (builtins.length patterns);
in
{
  finished = builtins.foldl' visitPattern limit indices > 0;
}
