# A stand-in for as much of nixpkgs' `lib` as the modules use, so that they can be evaluated where
# there is no nixpkgs. It checks types and merges definitions, but knows no priorities.
with builtins;

let
  mkIf = condition: content: {
    _type = "if";
    inherit condition content;
  };
  isIf = definition: definition._type or null == "if";

  # Conditions move inwards unread, since they may depend on other parts of the result.
  attributesOf =
    definition:
    if isIf definition then
      mapAttrs (_: mkIf definition.condition) (attributesOf definition.content)
    else
      definition;
  inForce = concatMap (
    definition:
    if isIf definition then inForce (optional definition.condition definition.content) else [ definition ]
  );

  # A type is a function from an option's name and its definitions to its value.
  single = description: check: {
    inherit check;
    merge =
      name: values:
      if !all check values then
        throw "${name} is not ${description}"
      else if any (value: value != head values) values then
        throw "${name} has conflicting definitions"
      else
        head values;
  };
  isAbsolute = value: substring 0 1 (toString value) == "/";
  integerFrom = least: single "at least ${toString least}" (value: isInt value && value >= least);

  types = rec {
    bool = single "a Boolean" isBool;
    number = single "a number" (value: isInt value || isFloat value);
    str = single "a string" isString;
    package = single "a package" (value: value ? outPath);
    path = single "an absolute path" isAbsolute;
    externalPath = single "an absolute path outside the Nix store" (
      value: isAbsolute value && match "${storeDir}/.*" (toString value) == null
    );
    ints.unsigned = integerFrom 0;
    ints.positive = integerFrom 1;
    ints.between = least: most: single "in range" (value: value >= least && value <= most);
    enum =
      values:
      single "one of ${toJSON values}" (value: elem value values) // { functor.payload = { inherit values; }; };
    nullOr = type: { merge = name: values: if values == [ null ] then null else type.merge name values; };
    either = one: other: {
      check = value: one.check value || other.check value;
      merge = name: values: (if all one.check values then one else other).merge name values;
    };
    listOf = type: { merge = name: values: map (item: type.merge name [ item ]) (concatLists values); };
    attrsOf = type: {
      merge =
        name: values:
        mapAttrs (key: type.merge "${name}.${key}") (
          filterAttrs (_: values: values != [ ]) (zipAttrsWith (_: inForce) values)
        );
    };
    submodule = module: { merge = name: evaluate name module.options; };
    anything.merge =
      name: values:
      (if isAttrs (head values) && !(head values ? outPath) then attrsOf anything else single "" (_: true))
      .merge name values;
  };

  evaluate =
    name: option: definitions:
    if option._type or null == "option" then
      let
        values = inForce definitions;
      in
      option.type.merge name (if values == [ ] then [ option.default ] else values)
    else
      let
        byName = zipAttrsWith (_: values: values) (map attributesOf definitions);
        unknown = attrNames (removeAttrs byName (attrNames option));
      in
      if unknown != [ ] then
        throw "${name}.${head unknown} does not exist"
      else
        mapAttrs (key: inner: evaluate "${name}.${key}" inner (byName.${key} or [ ])) option;

  mergeDeclarations = zipAttrsWith (_: sets: if tail sets == [ ] then head sets else mergeDeclarations sets);

  evalModules =
    { modules, specialArgs }:
    let
      load =
        source:
        let
          imported = if isPath source then import source else source;
          module = if isFunction imported then imported (specialArgs // { inherit config lib; }) else imported;
        in
        [ module ] ++ concatMap load (module.imports or [ ]);
      loaded = concatMap load modules;
      options = mergeDeclarations (catAttrs "options" loaded);
      config = evaluate "config" options (catAttrs "config" loaded);
    in
    {
      inherit config options;
    };

  optionals = condition: items: if condition then items else [ ];
  optional = condition: item: optionals condition [ item ];
  filterAttrs = keep: set: removeAttrs set (filter (name: !keep name set.${name}) (attrNames set));

  lib = rec {
    inherit evalModules filterAttrs mkIf optional optionals types;
    getExe = package: "${package}/bin/${package.meta.mainProgram}";
    hasInfix = part: text: replaceStrings [ part ] [ "" ] text != text;
    mkOverride = _: value: value;
    literalExpression = text: text;
    mapAttrsToList = function: set: attrValues (mapAttrs function set);
    mkOption = option: option // { _type = "option"; };
    mkEnableOption =
      _:
      mkOption {
        type = types.bool;
        default = false;
      };
    nameValuePair = name: value: { inherit name value; };
  };
in
lib
