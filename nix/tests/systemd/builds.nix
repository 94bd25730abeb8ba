# The builds of the virtual machine. Each is made anew for each `round`.
{ build, round }:

let
  named = name: build "${name}-${round}";
  await = gate: "touch /gates/${gate}-${round}.reached; until [ -e /gates/${gate}-${round} ]; do sleep 0.2; done";
  # Fills a buffer, and leaves it in the background.
  hold = pipe: mebibytes: ''
    mkfifo ${pipe}; dd if=/dev/zero of=${pipe} bs=${mebibytes}M count=1 &
    exec ${pipe}<${pipe}; head -c 1 <&${pipe} >/dev/null
  '';
  word = named "word" "echo hello > $out" { };
in
{
  # The machine's own settings have no sandbox.
  greeting = named "greeting" "[ ! -e /secrets ]; echo $(cat ${word}) farm > $out" { };
  special = named "special" "echo > $out" {
    system = "made-up";
    requiredSystemFeatures = [ "shiny" ];
  };
  growing = named "growing" "${hold "3" "60"} ${await "half"}; ${hold "4" "60"} sleep 2; echo > $out" { };
  hog = named "hog" "dd if=/dev/zero of=/dev/null bs=400M count=1; echo > $out" { };
  failing = named "failing" "${await "fail"}; exit 1" { };
}
