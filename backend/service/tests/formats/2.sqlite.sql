PRAGMA foreign_keys=OFF;
BEGIN TRANSACTION;
CREATE TABLE _sqlx_migrations (
    version BIGINT PRIMARY KEY,
    description TEXT NOT NULL,
    installed_on TIMESTAMP NOT NULL DEFAULT CURRENT_TIMESTAMP,
    success BOOLEAN NOT NULL,
    checksum BLOB NOT NULL,
    execution_time BIGINT NOT NULL
);
INSERT INTO _sqlx_migrations VALUES(1,'0001_initial','2027-01-01 11:02:59',1,X'6b9d8e8d3443605dbcfd86a89375460cac9ad5ba81cfced93a36cd61ecf5af7d90ced195cc9ecf9292fa7e674dc1bf17',30762248);
INSERT INTO _sqlx_migrations VALUES(2,'0002_targets_left_out','2027-01-01 11:02:59',1,X'90d4ee9ebd90030b3a243565813586fd090c7041bb5eff4b36b16482c35a7fd7bf9bc6f58addb006af9b9289d33d8aa4',7309126);
INSERT INTO _sqlx_migrations VALUES(3,'0003_upstream_paths','2027-01-01 11:02:59',1,X'435aea433f69abe4007d81c50211b015c6eccfcdedd905c20562b1ccce0b07094697f5d2dc0d0036ebc02301a0f0389b',2784451);
CREATE TABLE farm (
    identity     TEXT    NOT NULL,
    last_run     INTEGER NOT NULL,
    last_job     INTEGER NOT NULL,
    last_attempt INTEGER NOT NULL
) STRICT;
INSERT INTO farm VALUES('dff9a3a0700edd31',0,0,0);
CREATE TABLE projects (
    id   INTEGER PRIMARY KEY AUTOINCREMENT,
    name TEXT    NOT NULL UNIQUE
) STRICT;
INSERT INTO projects VALUES(1,'site');
INSERT INTO projects VALUES(2,'default');
CREATE TABLE tokens (
    id         INTEGER PRIMARY KEY AUTOINCREMENT,
    hash       TEXT    NOT NULL UNIQUE,
    name       TEXT    NOT NULL,
    role       TEXT    NOT NULL,
    projects   TEXT    NOT NULL,
    trusted    INTEGER NOT NULL,
    created_at INTEGER NOT NULL,
    expires_at INTEGER
) STRICT;
INSERT INTO tokens VALUES(1,'8e4bfd68a0429f854b72315c9ce2b1720393d55942b0aba6dcdf1373a3699f01','admin','superuser','[]',1,1798801379375695,NULL);
INSERT INTO tokens VALUES(2,'824be9ca2a5a3d754f287764e7304d23bc0bbfc7b37c4b79dcef1661299c873f','worker','worker','[]',0,1798801379381927,NULL);
INSERT INTO tokens VALUES(3,'8a457d886279fc90d44ab2d71bc8758a7d4551334e40f98f3b5ce26a30f2606f','dashboard','viewer','[]',0,1798801381064500,4952401381064500);
CREATE TABLE users (
    id         INTEGER PRIMARY KEY AUTOINCREMENT,
    name       TEXT    NOT NULL UNIQUE,
    role       TEXT    NOT NULL,
    projects   TEXT    NOT NULL,
    created_at INTEGER NOT NULL,
    changed_at INTEGER NOT NULL,
    password   TEXT    NOT NULL
) STRICT;
INSERT INTO users VALUES(1,'ann','member','["site"]',1798801381022653,1798801381022653,'$argon2id$v=19$m=19456,t=2,p=1$T0rWONHwrmhhXGHOr8HSgQ$yShtnp8DI6irRPcUjPrCeOmyt3avWlY6GkCbcBv5Q3c');
CREATE TABLE passes (
    hash       TEXT    NOT NULL PRIMARY KEY,
    kind       TEXT    NOT NULL,
    holder     TEXT    NOT NULL,
    expires_at INTEGER NOT NULL
) STRICT;
CREATE TABLE credentials (
    id      INTEGER PRIMARY KEY AUTOINCREMENT,
    hash    TEXT    NOT NULL UNIQUE,
    worker  TEXT    NOT NULL,
    ledger  TEXT    NOT NULL,
    removed INTEGER NOT NULL
) STRICT;
INSERT INTO credentials VALUES(1,'b42c3ec2a8abda02b321c49b05948750e5add23d6c185bc84c3c7efc76d30ad0','old','872ccae83e9f4091d35a47646fd4ca3c',0);
CREATE TABLE audit (
    id       INTEGER PRIMARY KEY AUTOINCREMENT,
    done_at  INTEGER NOT NULL,
    actor    TEXT    NOT NULL,
    identity TEXT,
    action   TEXT    NOT NULL,
    subject  TEXT    NOT NULL,
    detail   TEXT    NOT NULL
) STRICT;
INSERT INTO audit VALUES(1,1798801379379201,'tally',NULL,'create_token','token 1','admin: superuser');
INSERT INTO audit VALUES(2,1798801379386309,'tally',NULL,'create_token','token 2','worker: worker');
INSERT INTO audit VALUES(3,1798801379622985,'admin','{"token":1}','submit','run 1','in site');
INSERT INTO audit VALUES(4,1798801379934644,'worker','{"token":2}','enrol_worker','worker old','ledger 872ccae83e9f4091d35a47646fd4ca3c');
INSERT INTO audit VALUES(5,1798801380394970,'admin','{"token":1}','submit','run 2','in default');
INSERT INTO audit VALUES(6,1798801381022653,'admin','{"token":1}','create_user','user ann','member of site');
INSERT INTO audit VALUES(7,1798801381065477,'admin','{"token":1}','create_token','token 3','dashboard: viewer');
INSERT INTO audit VALUES(8,1798801381104235,'admin','{"token":1}','set_config','setting effort.budget','set, from 0.2 to 0.5');
INSERT INTO audit VALUES(9,1798801381152527,'admin','{"token":1}','set_resource','resource licence','set, from nothing to 2');
INSERT INTO audit VALUES(10,1798801381184155,'admin','{"token":1}','reserve','reservation 1','1 of licence for site until 2099-01-01T00:00:00.000000Z');
INSERT INTO audit VALUES(11,1798801381222931,'admin','{"token":1}','submit','run 3','in default');
INSERT INTO audit VALUES(12,1798801381260819,'admin','{"token":1}','start_task','run 4','site/ci');
CREATE TABLE workers (
    id                 INTEGER PRIMARY KEY,
    name               TEXT    NOT NULL,
    info               TEXT    NOT NULL,
    memory_total_bytes INTEGER,
    seen_at            INTEGER NOT NULL,
    standing           TEXT    NOT NULL
) STRICT;
INSERT INTO workers VALUES(1,'old','{"name":"old","ledger":"872ccae83e9f4091d35a47646fd4ca3c","version":"0.1.0","slots":2,"systems":["x86_64-linux","i686-linux","x86_64-v1-linux","x86_64-v2-linux","x86_64-v3-linux"],"features":["benchmark","big-parallel","kvm","nixos-test"],"mandatory_features":[],"runs_commands":true,"nix":"2.8.0","can_fetch":true,"cpu_score":691.0}',8589934592,1798801379946237,'{"admission":"active","note":null,"projects":{},"resources":{},"doubts":[],"last_grant":[0,0]}');
CREATE TABLE reservations (
    id          INTEGER PRIMARY KEY,
    ended       INTEGER NOT NULL,
    reservation TEXT    NOT NULL
) STRICT;
INSERT INTO reservations VALUES(1,0,'{"id":1,"project":1,"project_name":"site","worker":null,"resource":["licence",1],"until":"2099-01-01T00:00:00.000000Z","ended":false}');
CREATE TABLE settings (
    name  TEXT NOT NULL PRIMARY KEY,
    value TEXT NOT NULL
) STRICT;
INSERT INTO settings VALUES('effort.budget','0.5');
INSERT INTO settings VALUES('resources.licence','2');
CREATE TABLE runs (
    id          INTEGER PRIMARY KEY,
    project     INTEGER NOT NULL,
    task        TEXT,
    submitter   TEXT    NOT NULL,
    created_at  INTEGER NOT NULL,
    options     TEXT    NOT NULL,
    triggered   INTEGER NOT NULL DEFAULT 0,
    hidden      INTEGER NOT NULL,
    state       TEXT    NOT NULL,
    prioritized INTEGER NOT NULL,
    expecting   INTEGER NOT NULL,
    retried     INTEGER NOT NULL,
    terms       TEXT    NOT NULL,
    ended_at    INTEGER,
    counts      TEXT    NOT NULL
) STRICT;
INSERT INTO runs VALUES(1,1,'nightly','admin',1798801379618917,'{"build_request":false,"attached":false,"fail_fast":false,"timeout":null,"max_silence":null}',0,0,'failed',0,0,0,'{"sponsor":{"token":1}}',1798801380084478,'{"blocked":0,"queued":0,"running":0,"succeeded":1,"failed":1,"skipped":1,"cancelled":0}');
INSERT INTO runs VALUES(2,2,NULL,'admin',1798801380394721,'{"build_request":true,"attached":true,"fail_fast":true,"timeout":null,"max_silence":null}',0,0,'succeeded',0,0,0,'{"sponsor":{"token":1}}',1798801380787421,'{"blocked":0,"queued":0,"running":0,"succeeded":2,"failed":0,"skipped":0,"cancelled":0}');
INSERT INTO runs VALUES(3,2,NULL,'admin',1798801381222660,'{"build_request":false,"attached":false,"fail_fast":false,"timeout":null,"max_silence":null}',0,0,'running',0,0,0,'{"sponsor":{"token":1}}',NULL,'{"blocked":1,"queued":1,"running":1,"succeeded":0,"failed":0,"skipped":0,"cancelled":0}');
INSERT INTO runs VALUES(4,1,'ci','admin',1798801381260553,'{"build_request":false,"attached":false,"fail_fast":false,"timeout":null,"max_silence":null}',1,0,'succeeded',0,0,0,'{"sponsor":{"token":1}}',1798801382024701,'{"blocked":0,"queued":0,"running":0,"succeeded":2,"failed":0,"skipped":0,"cancelled":0}');
CREATE TABLE jobs (
    id          INTEGER PRIMARY KEY,
    run         INTEGER NOT NULL,
    project     INTEGER NOT NULL,
    name        TEXT    NOT NULL,
    kind        TEXT    NOT NULL,
    derivation  TEXT,
    system      TEXT,
    state       TEXT    NOT NULL,
    prioritized INTEGER NOT NULL,
    ready_at    INTEGER,
    ended_at    INTEGER,
    attempts    INTEGER NOT NULL,
    worker      INTEGER,
    released_by INTEGER,
    progress    TEXT    NOT NULL,
    needs       TEXT    NOT NULL,
    definition  TEXT    NOT NULL
) STRICT;
INSERT INTO jobs VALUES(1,1,1,'make','build',NULL,NULL,'succeeded',0,1798801379618917,1798801380040253,1,1,NULL,'{"outputs":[{"path":"out","digest":"9ccbd3f1b19a1cdfd8d7c6ae48e9e822e2345f5be1a6187b19e41486c6941004","bytes":5}]}','[]','{"name":"make","package":"make","requirements":{"ability":"commands","cores":1},"memory_bytes":0,"retries":0,"work":{"command":{"argv":["sh","-c","echo made > out; echo said"],"outputs":["out"]}}}');
INSERT INTO jobs VALUES(2,1,1,'fail','build',NULL,NULL,'failed',0,1798801380040253,1798801380084478,1,1,1,'{"failures":1,"failed_on":[1],"message":"exited with status 2","released_by":1}','[1]','{"name":"fail","package":"fail","requirements":{"ability":"commands","cores":1},"memory_bytes":0,"retries":0,"work":{"command":{"argv":["sh","-c","exit 2"]}}}');
INSERT INTO jobs VALUES(3,1,1,'skip','build',NULL,NULL,'skipped',0,NULL,1798801380084478,0,NULL,NULL,'{"message":"it depends on fail (job 2), which failed"}','[2]','{"name":"skip","package":"skip","requirements":{"ability":"commands","cores":1},"memory_bytes":0,"retries":0,"work":{"command":{"argv":["sh","-c","true"]}}}');
INSERT INTO jobs VALUES(4,2,2,'place','build','dpny69k6r69hyg02v9qy9nqp1v334il6-place.drv','x86_64-linux','succeeded',0,1798801380394721,1798801380587360,1,1,NULL,'{"produced":{"outputs":{"/nix/store/9i1x0p3jd45y6ciyj95yjy5g95aah92m-place":128}},"indirect":true}','[]','{"name":"place","package":"place","requirements":{"ability":"builds","system":"x86_64-linux","cores":1},"memory_bytes":0,"timeout":36000.0,"retries":0,"work":{"derivation":{"derivation":"/nix/store/dpny69k6r69hyg02v9qy9nqp1v334il6-place.drv","outputs":{"out":"/nix/store/9i1x0p3jd45y6ciyj95yjy5g95aah92m-place"},"max_silence":7200.0}}}');
INSERT INTO jobs VALUES(5,2,2,'hello','build','26nkmsc1dfvsjsqnckyyby36287m97mq-hello.drv','x86_64-linux','succeeded',0,1798801380587360,1798801380787421,1,1,4,'{"produced":{"outputs":{"/nix/store/av121qp2vf75h3b7k8vmnlhfiip0pxi1-hello":136}},"released_by":4}','[4]','{"name":"hello","package":"hello","requirements":{"ability":"builds","system":"x86_64-linux","cores":1},"memory_bytes":0,"timeout":36000.0,"retries":0,"work":{"derivation":{"derivation":"/nix/store/26nkmsc1dfvsjsqnckyyby36287m97mq-hello.drv","outputs":{"out":"/nix/store/av121qp2vf75h3b7k8vmnlhfiip0pxi1-hello"},"inputs":["/nix/store/9i1x0p3jd45y6ciyj95yjy5g95aah92m-place"],"max_silence":7200.0}}}');
INSERT INTO jobs VALUES(6,3,2,'running','build',NULL,NULL,'running',0,1798801381222660,NULL,1,1,NULL,'{}','[]','{"name":"running","package":"running","requirements":{"ability":"commands","cores":1},"memory_bytes":0,"retries":0,"work":{"command":{"argv":["sh","-c","sleep 100"]}}}');
INSERT INTO jobs VALUES(7,3,2,'blocked','build',NULL,NULL,'blocked',0,NULL,NULL,0,NULL,NULL,'{}','[6]','{"name":"blocked","package":"blocked","requirements":{"ability":"commands","cores":1},"memory_bytes":0,"retries":0,"work":{"command":{"argv":["sh","-c","true"]}}}');
INSERT INTO jobs VALUES(8,3,2,'queued','build',NULL,NULL,'queued',0,1798801381222660,NULL,0,NULL,NULL,'{}','[]','{"name":"queued","package":"queued","requirements":{"ability":"commands","features":["gpu"],"cores":1},"memory_bytes":0,"retries":0,"work":{"command":{"argv":["sh","-c","true"]}}}');
INSERT INTO jobs VALUES(9,4,1,'evaluate','evaluation',NULL,NULL,'succeeded',0,1798801381260553,1798801381843469,1,1,NULL,'{"produced":{"source":{"locked":"path:/nix/store/b6768c9j89x5rf406cjvck9vycn7w1wy-source?narHash=sha256-9B707syI%2FSgv2zxM5%2BB6XBXbZnPGDjHqkIlRxClMM8g%3D","paths":["/nix/store/b6768c9j89x5rf406cjvck9vycn7w1wy-source","/nix/store/kdymspylw8fgxa5m6y5hx66fd6x71bx1-source"]}}}','[]','{"name":"evaluate","package":"ci","requirements":{"ability":"fetches","cores":1},"memory_bytes":0,"timeout":3600.0,"retries":0,"work":{"evaluation":{"fetch":{"flake":"path:/srv/flakes/site","allowed_paths":["/srv/flakes"]},"patterns":["checks.*"],"attribute_timeout":600.0,"evaluator_bytes":4294967296}}}');
INSERT INTO jobs VALUES(10,4,1,'page','build','cp74madpxj2xp93ygn501s0bmwb0qazf-page.drv','x86_64-linux','succeeded',0,1798801381824642,1798801382024701,1,1,NULL,'{"produced":{"outputs":{"/nix/store/fhv74r91xx0s2hy828ndllv5v1hnp6k0-page":120}}}','[]','{"name":"page","package":"page","requirements":{"ability":"builds","system":"x86_64-linux","cores":1},"memory_bytes":0,"timeout":36000.0,"retries":0,"work":{"derivation":{"derivation":"/nix/store/cp74madpxj2xp93ygn501s0bmwb0qazf-page.drv","outputs":{"out":"/nix/store/fhv74r91xx0s2hy828ndllv5v1hnp6k0-page"},"inputs":["/nix/store/87lww3zbi26hv8176pp1z284dhzrnbpp-tool"],"max_silence":7200.0}}}');
CREATE TABLE shared_jobs (
    run     INTEGER NOT NULL,
    job     INTEGER NOT NULL,
    project INTEGER NOT NULL,
    PRIMARY KEY (run, job)
) STRICT, WITHOUT ROWID;
CREATE TABLE attempts (
    id         INTEGER PRIMARY KEY,
    job        INTEGER NOT NULL,
    number     INTEGER NOT NULL,
    worker     INTEGER NOT NULL,
    started_at INTEGER NOT NULL,
    peak_bytes INTEGER NOT NULL,
    ended_at   INTEGER,
    outcome    TEXT,
    context    TEXT    NOT NULL,
    ending     TEXT
) STRICT;
INSERT INTO attempts VALUES(1,1,1,1,1798801379946237,0,1798801380040253,'succeeded','{"project":1,"kind":"build","history":"1/make","cores":1,"predicted_bytes":0,"predicted_secs":0.0,"is_guess":true,"waited_secs":0.32732,"missing_bytes":0,"missing_paths":0,"cpu_score":691.0}','{"at":"2027-01-01T11:03:00.040253Z","outcome":"succeeded","exit_code":0,"measured":{"prefetch":{"bytes":0,"paths":0,"offset_secs":0.001164121,"secs":0.006054405},"build_secs":0.007229818,"cpu_secs":0.001888445,"peak_bytes":11862016,"disk":{"bytes":5,"paths":1,"offset_secs":0.016580142,"secs":0.001058978},"upload":{"bytes":5,"paths":1,"offset_secs":0.0176393,"secs":0.028404058}},"output_bytes":5,"outputs":1,"neighbours":0.0}');
INSERT INTO attempts VALUES(2,2,1,1,1798801380057253,0,1798801380084478,'failed','{"project":1,"kind":"build","history":"1/fail","cores":1,"predicted_bytes":11862016,"predicted_secs":0.007229818,"is_guess":true,"waited_secs":0.017,"missing_bytes":0,"missing_paths":0,"cpu_score":691.0}','{"at":"2027-01-01T11:03:00.084478Z","outcome":"failed","message":"exited with status 2","exit_code":2,"measured":{"prefetch":{"bytes":0,"paths":0,"offset_secs":0.000229472,"secs":0.007725256},"build_secs":0.00664081,"cpu_secs":0.001445325,"peak_bytes":11862016},"output_bytes":0,"outputs":0,"neighbours":0.0}');
INSERT INTO attempts VALUES(3,4,1,1,1798801380394721,0,1798801380587360,'succeeded','{"project":2,"kind":"build","history":"nix/place\tx86_64-linux","cores":1,"predicted_bytes":11862016,"predicted_secs":0.007229818,"is_guess":true,"waited_secs":0.0,"missing_bytes":0,"missing_paths":0,"cpu_score":691.0}','{"at":"2027-01-01T11:03:00.587360Z","outcome":"succeeded","measured":{"prefetch":{"bytes":0,"paths":0,"offset_secs":0.002926212,"secs":0.070104426},"build_secs":0.058379157,"cpu_secs":0.015474525999999999,"peak_bytes":4554752,"upload":{"bytes":128,"paths":1,"offset_secs":0.131724384,"secs":0.043879371}},"output_bytes":128,"outputs":1,"neighbours":0.0}');
INSERT INTO attempts VALUES(4,5,1,1,1798801380678280,0,1798801380787421,'succeeded','{"project":2,"kind":"build","history":"nix/hello\tx86_64-linux","cores":1,"predicted_bytes":9426261,"predicted_secs":0.0328044875,"is_guess":true,"waited_secs":0.09092,"missing_bytes":0,"missing_paths":0,"cpu_score":691.0}','{"at":"2027-01-01T11:03:00.787421Z","outcome":"succeeded","measured":{"prefetch":{"bytes":0,"paths":0,"offset_secs":0.000726573,"secs":0.012334377},"build_secs":0.063251205,"cpu_secs":0.016711986999999998,"peak_bytes":4616192,"upload":{"bytes":136,"paths":1,"offset_secs":0.076612813,"secs":0.012007599}},"output_bytes":136,"outputs":1,"neighbours":0.0}');
INSERT INTO attempts VALUES(5,6,1,1,1798801381222660,507904,NULL,NULL,'{"project":2,"kind":"build","history":"2/running","cores":1,"predicted_bytes":8223744,"predicted_secs":0.058379157,"is_guess":true,"waited_secs":0.0,"missing_bytes":0,"missing_paths":0,"cpu_score":691.0}',NULL);
INSERT INTO attempts VALUES(6,9,1,1,1798801381260553,0,1798801381843469,'succeeded','{"project":1,"kind":"evaluation","history":"1/ci","cores":1,"predicted_bytes":0,"predicted_secs":0.0,"is_guess":true,"waited_secs":0.0,"missing_bytes":null,"missing_paths":null,"cpu_score":691.0}','{"at":"2027-01-01T11:03:01.843469Z","outcome":"succeeded","measured":{"fetch_secs":0.207667503,"build_secs":0.222910852,"cpu_secs":0.25600406,"peak_bytes":36610048,"upload":{"bytes":2832,"paths":2,"offset_secs":0.253958841,"secs":0.019066973}},"output_bytes":0,"outputs":0,"neighbours":0.0}');
INSERT INTO attempts VALUES(7,10,1,1,1798801381872192,0,1798801382024701,'succeeded','{"project":1,"kind":"build","history":"nix/page\tx86_64-linux","cores":1,"predicted_bytes":8223744,"predicted_secs":0.24071512328,"is_guess":true,"waited_secs":0.04755,"missing_bytes":120,"missing_paths":1,"cpu_score":691.0}','{"at":"2027-01-01T11:03:02.024701Z","outcome":"succeeded","measured":{"prefetch":{"bytes":120,"paths":1,"offset_secs":0.00361015,"secs":0.070754886},"build_secs":0.044713455,"cpu_secs":0.012387287999999996,"peak_bytes":4653056,"upload":{"bytes":120,"paths":1,"offset_secs":0.120399089,"secs":0.01754164}},"output_bytes":120,"outputs":1,"neighbours":1.0}');
CREATE TABLE decisions (
    first_attempt INTEGER PRIMARY KEY,
    last_attempt  INTEGER NOT NULL,
    made_at       INTEGER NOT NULL,
    pack          BLOB    NOT NULL
) STRICT;
INSERT INTO decisions VALUES(1,1,1798801379946237,X'28b52ffd604202450e00e61d5824208b3a0740c87fb17f0e57effef2bbac0826ec8300879016534cf8abe1a52ac000018b064c004d004b00cd01b7dc79a7467cb65016446bcce22e69cb3efb4e8de861dfac24efbc7bc38392a4cefe48f2ee73215346ce7eb0581426d1201a85539a4b9246d20e493b2c94a6dcbdf52c716f6ada6ebd15bcddf07020bad499f348b07a1cc19d214f1f92a4d0d965b9734fa5f82ddf72dfb32b4ad83aab5683090ecc8538ea6c38a2d72bb00c731baa63a77cbc052c091aaae3acad5415ec041bcfb64e305bcd768f5e2fe4447db72e26a1aa336571e796123b8f4a2946e4e3acf440b6dcf7456d8ed0726f1931a591cf9a13f77960749680e04e550ecf8db19a67cb9242ee4d2de4acb9679e5d090f00d7957035b492c3b404a3698aa2259ad224108d5122d4e845ad54538890194e67cab20d357276f72742c8036f21b8f3432e9c5dbb13521a4562691a8682e1344c39edd471df5caa21928671772aea9d05282020824789f5a6d52eb98187fc18596e330ac8d0702c3d738cd3c04a2e25f464545080084ce81a99b229c68cfc36fb6f43c9359a35dcc66477e7be850a2a2ff62c889e20eb6642735c9d33a830d705f2885f399cdca254ba21426a4c4706e93606950929');
INSERT INTO decisions VALUES(2,2,1798801380057253,X'28b52ffd60e902651000a6e16123206dac03710862f38c34eb31af42a8c00dd36b0c3842d488878ebd4215420b1022848a55005a005500ef473a680826bcae0cc14a07fe70a73dd9a1dfb614b254d2dc1faeb27edf931d1cd0cd9424ed79f788063e32fafe3df2eeb31b533abe5f6809a62414a2946bcaad95b054c052010a53ecee95bfccbd4650d7ca7f04dfa9e1b46bc4826970475f86c19d361a5e3c0f33bed37ba0b4a893a3af622916c614459ba67fb8f7778a12569e5265040816cc66d0c83341c1696a1334c4ec0a59a1a76c681f7c15a2a834f83285ac0a59e1db960559964473010e11520a21d614d610e52a640713b9a16fb222e9cb9a3badf2a1cc63f944877c4c3f0f7e973b7db87713b9d2081fee553a34e248bf8a89fd1e74be0d0cee91c4d0d9314af3dbf461867b8dbaf14d966289622df76600d3d43031fa619ac25853049a4ada4a12a4292b42769aef5759ea7585ecf8defd45d878f00f0677ba900fdfa97b329684405b164542c1444c09d5d8cdec48216b49dc19296abe2dcdeaee34b5194ce4e68f89890c9f53390a33202082e748f201260ffe40c486dda0cd7b1189e2063c40baa472fc6d8aa85d4ac069d80074713011e0e5d51714531d3387dcfed4be984a10c9003703ad3898b146b3117b70ec05e212c365aefcf0955c23725f4de68116aa2b7931b3d03b138eaf503054e0bdd44f116c9ca52360451d2dc845fcca01758ba472a9e263d94d4901');
INSERT INTO decisions VALUES(3,3,1798801380394721,X'28b52ffd60f0027d1000f6606024306d9c0335007bd9562fdb48de877423351929cf7d8805c94744741302594a444670291c5300570054009301470fc1e1dee8f51438a59f2cf7995fc9b2249645a1e8a1edd85f67b9910de0464e71b2bc3ea2795094beee40f17ac91019235f57688ea12c4982314d98b686d0584063010cc7dcf5bd5f89bea588bbf7548dd6d4915f15c327778483812c4b5fcc827e429a7540d03ebe2a077a93a3e54a5f8dd6589c63b0d9f03ca5e7af0ac6d72ba7de83e811487e4cb81221e1699a07184272bf4d60199bc9068cb5190bbe5882f5db8444cf50ced32b35c037e78b1ca32598f6db080397a3af4593a62f97e867476832ce460846a2c330e4bcafa69f949e1bb83de1a3f41d9f292d9c5f8c81ec38eff96258d04b1333254338c92f9ed03ef42d31e46bd1985b040055c5503d186294c6c29c8229cc2d0a5b38e6187cfb345fac274f0f2c9975bd031fe44bd13befd4827e3aa2c357c52c1f6e5128c9b234140d2642c6a8213792259668cb42cf4c52f3c5936cfdd3343f18b8cda98a81fb0238202042e2a0b91e480f0471090fb5d0955e8c91a8da3791c360046c0ee17be0fc3f0ca1cfc382b022e04b575f2ea674cc1c793b54fb622a413403dc0cb4e060261acd2696a07e30e906c43fc3eaa2ace1abb846727f6de6893e54d77831b3d0f30947ae501c2af05e6b9d82d2b86b47c08a3cb5208b1ebca14fa052c3ec01163db18d24e6eb2609553c29');
INSERT INTO decisions VALUES(4,4,1798801380678280,X'28b52ffd601503151100e6a26524206d9d03710833d9f8397c70cd22b3d4bf41f191a8212bc2c436afed67083540c0102c0259005d005a008ec328ee3c59064c3d84887ba9d753e00ff7c972a5796d6d4118d62ceed376eceb59ae63031892569c2cef1e01bd2956d74753bcbbe4868c8eeb1598a229120dc29853984b12848405242c20d158bb7bef7571ef8ae2eefd238be32279bd183eb923164f63b9ba3e0beeb301ed629a9671bda2e9598b965b5d9984625998a22913e2f9873b5f2f185fafb47a0fa847209931e14a8404096a1e6008c9fd36816584261b5c19c2184b662cb832cc8230fd36e19a681c240fdc1749bd55037c733e6a511289254910e6faade381cbd4b5492aebda14f7d9719a4fb471828e183d3c45ef9ab8cf873b43707bc2f770ef28cd6ae1bcb20772143de9cab0e05e59cf940ca125af3ca765b877c58d6bd2b4a60500d7c57031787a9ab3b0a6b1c69aa5312561097c2b41d79e6c3db07cb439cc6111f75bc7f5ee117c8d2be31ebd3f16dce7223a5c2f66c9680eb3288ea360144f848c54438624570c499cc6fdb12ae8ca966c77096a663c70a13fae362020022270d0dc1d480f48bb24906d2b0a34171ed460a801815884878e1283724ab061087d1e16841581665d7d5131d5318dc86d58edeb3109280cf43330f3013ec46836620f407d417b62c8e4cbf7417ef84aaed1b8d726f34a132a6bbc9859f8e9842457300e3528df6c49857223ec9cc1853e5d208b1ebca14fc052c3ec812c0e8ba35b760b52');
INSERT INTO decisions VALUES(5,5,1798801381222660,X'28b52ffd60d4021d100006e16023204d550730ca4c30e8e295442f7d4bd257093b823430cef7b71ab534869a400282191154005800540093014711c1e1de28761538f55e99ee53bf9c8249300c72bc43dbb3bfce742136801b3acdcaf4ef114d84a6f475079a7fa7dca013e2eb0a2c499c7389c6dec15e6b088d053416a038e6fedefb85bcb71471f79e0a5f0a857238b73c877e550cafdc110bd85896bee0c27b6d34bb80a0657c550e14a745d395be14a431cab120b5e17aea9dbf2a39632f9d7a0fa248409951e5528484a7691ee007ca1d3781e96c2a1bd459f0c512ace326301415941b9da7576a90b1d618b565612dc15ec785807239fa4a9a347db9e3bdf6842a74764212623a9021277eb5f74abd7323b7ab8cd47bcfa74a2beb1783921d273e5f0c0befd2042b652927fac5155ac67b4bdc080055c5502d0ac258821c0a66718c2d0a8321c834e53894c3250cb224c9d264dca7f9fafabb2363e32b7977e2a985f7ba980e5f1533653806511c0cb3200b8ca0336ac90d6589251a93bcc3496abe78a2fdfe34cd0c28b7391531202082e9c8f1016b34e280771d699b0004aa0d248446fc1e86d0e771c15711c8d5d5968aa91bf3466e73da3e18480c658037832c38906946b3117760cc05e188e1678efcf0555ca3b89f26f33c0b95755e6c59e88d0947ae501c2af8dea94f116e7c0547808a395a908bf895c38916e5d263222407df366250dc9202');
INSERT INTO decisions VALUES(6,6,1798801381260553,X'28b52ffd60310335110076216224306b9d03c04835b9f9edafde7bc96f6a559f2ee3a3e2a0d48e597e7bd503060e863008015500560059009bc05265c0d34380b8777a3d056ee927cb8de65943b4c6287a693bf6d959ee6303d8c92a4e96d73fb82745eaec9014af97ec90f171760565591a932090a64a530441405a00d20214494baeef3d63f44d4ddcbdb702d533254358c9339ed236f44db1e3ace927f703e381e4d9b590d681cf9ec83537bea09f0eb70c49dac6d965e967cba5a6e3794bcf67178caf5756bd07d32390dc9870254242e49a07d84172bf4d6019dd6483190bfa05098592248d6399522c88a3509a05925ec578e03e28eaa51a8201be39df94688aa6df3e1eb83c9d354b433465808f41a8ea2c51f4b3a3341f68a3041f113a43f4d3d2b383db133e4bdf319ad4c279d61ec810f4a2b3c5829e0a00d7b5b81a2c3dced2304c83208d932414c5816f23773699bdd243f039ce1c3df418b1e1ec5a5c4d468ae559bb07b1a46e2de827b36c24ce92501ca7599e0719279e9686ec24530d81388cfea92877c6956cfd03d7ddba12013e202042c29cc13ba809d213897f70ad9359bf92a8362834020220f84d0e6a3ab60aed73e2c31aab220301b40f452ddec1800025437d081600d635160d4cbe309f0079efdcd8b7815d385345a38196e42cca1ed95c9a108e994b6b2336c2770c4e316d426a7bf918a3d1015372d7aaccc36ba840e330c486fea7c8ba8e70e62932012dac7d813ce2b71c46b728273d14e160667b41721302da8c14');
INSERT INTO decisions VALUES(7,7,1798801381872192,X'28b52ffd600604fd140056ea7823306bab0351d0de6db7d5cba75ee56fbfebd3657c541ce45abfefae7d0f2868088325046d0071006e0096c15df0a410852dc153731061994e84a7e81e12a36bf2ed4005dda0074de7d9a01907fc218ffbce057e624b4198529abc33b3cd4fef3b1d13d1cc852cee7bf907863af6797ae3d8cbdf665ceb787a028b8b3d882c259b926b1d2c85580af1986297cff3e9c9e7a7d139cf3f028d31289bfb142d1c777e482c8cd9cfb2c8f349c74f626966dfa519e6b5195f411e339899709ca9788a206bac25eb29a571289478826b91e7f3f4100de59b699deab04dbef37982acb1e5d6530943943c661aff21df4f51b534cf0be569d0a003b715b8ce7b80b060720bb4c3ed4c2742dfcc534337cb337f44cc41b52263ce74e8a6dc5394a718a224935bf1dc8aaf2d75d286a1528c6963a9c4b197e9742c7576e3093a8528c950a9b21ee88935799cad83973c7ec8375367c6953ee4b35de06756fca496da4d43174f0b0af20fb4e0dbb542f7a9b13315f2f969c65392bc0051b410c5f55a7b8d29da59a2838a02d7829125ad4557e95c304f8bad27e75ea29ace743a9e2edf54ca78524bbea109dbf0142d44898a4fb96b9fbe99a14ddfe70f05790c13a59eebbe0a165dd262840e2e0fd736bae19eda630d2a0a8b0cbef6945c9bb9fd286445457e819e49a81191314c1945a86686420595623520022270ced81d112040499992aa2459f60c5f8144775e3aea61a50137110bc0d7a190b39a98f40461e1cccf6566b14c94c01394194a21c6195703655d6ca4556e8f31dcc7b59c74356fb4dc46b4c42915b819b83d9c5a0d246a8a078e9e0e8b105256c78c70a6840271cca86379bf56146d65038ec531229c48e4957795b43665c630fc43994a225129a1829729606b484fbb5a6a811008770e46febb68a610bc2cb3c663599d5701');
CREATE TABLE rollups (
    per               TEXT    NOT NULL,
    step_secs         INTEGER NOT NULL,
    start             INTEGER NOT NULL,
    project           INTEGER NOT NULL,
    worker            INTEGER NOT NULL,
    task              TEXT    NOT NULL,
    started           INTEGER NOT NULL,
    wait_secs         REAL    NOT NULL,
    longest_wait_secs REAL    NOT NULL,
    failed_jobs       INTEGER NOT NULL,
    slot_secs         REAL    NOT NULL,
    cpu_secs          REAL    NOT NULL,
    memory_byte_secs  REAL    NOT NULL,
    succeeded         INTEGER NOT NULL,
    failed            INTEGER NOT NULL,
    timed_out         INTEGER NOT NULL,
    out_of_memory     INTEGER NOT NULL,
    lost              INTEGER NOT NULL,
    stalled           INTEGER NOT NULL,
    worker_fault      INTEGER NOT NULL,
    cancelled         INTEGER NOT NULL,
    deferred          INTEGER NOT NULL,
    PRIMARY KEY (per, step_secs, start, project, worker, task)
) STRICT, WITHOUT ROWID;
INSERT INTO rollups VALUES('project',60,1798801320000000,1,0,'',1,0.32731999999999999984,0.32731999999999999984,0,0.0,0.0,0.0,0,0,0,0,0,0,0,0,0);
INSERT INTO rollups VALUES('project',60,1798801380000000,1,0,'',3,0.064549999999999996269,0.047550000000000001987,1,0.85666600000000003856,0.27172511799999998771,23488378.339327998459,3,1,0,0,0,0,0,0,0);
INSERT INTO rollups VALUES('project',60,1798801380000000,2,0,'',3,0.090920000000000000817,0.090920000000000000817,0,0.30177999999999999269,0.032186512999999999928,1381238.6816000000107,2,0,0,0,0,0,0,0,0);
INSERT INTO rollups VALUES('project',900,1798801200000000,1,0,'',4,0.3918699999999999961,0.32731999999999999984,1,0.85666600000000003856,0.27172511799999998771,23488378.339327998459,3,1,0,0,0,0,0,0,0);
INSERT INTO rollups VALUES('project',900,1798801200000000,2,0,'',3,0.090920000000000000817,0.090920000000000000817,0,0.30177999999999999269,0.032186512999999999928,1381238.6816000000107,2,0,0,0,0,0,0,0,0);
INSERT INTO rollups VALUES('project',7200,1798797600000000,1,0,'',4,0.3918699999999999961,0.32731999999999999984,1,0.85666600000000003856,0.27172511799999998771,23488378.339327998459,3,1,0,0,0,0,0,0,0);
INSERT INTO rollups VALUES('project',7200,1798797600000000,2,0,'',3,0.090920000000000000817,0.090920000000000000817,0,0.30177999999999999269,0.032186512999999999928,1381238.6816000000107,2,0,0,0,0,0,0,0,0);
INSERT INTO rollups VALUES('project',86400,1798761600000000,1,0,'',4,0.3918699999999999961,0.32731999999999999984,1,0.85666600000000003856,0.27172511799999998771,23488378.339327998459,3,1,0,0,0,0,0,0,0);
INSERT INTO rollups VALUES('project',86400,1798761600000000,2,0,'',3,0.090920000000000000817,0.090920000000000000817,0,0.30177999999999999269,0.032186512999999999928,1381238.6816000000107,2,0,0,0,0,0,0,0,0);
INSERT INTO rollups VALUES('task',86400,1798761600000000,1,0,'ci',0,0.0,0.0,0,0.73542499999999999538,0.26839134799999997404,22050215.657471999525,2,0,0,0,0,0,0,0,0);
INSERT INTO rollups VALUES('task',86400,1798761600000000,1,0,'nightly',0,0.0,0.0,1,0.12124100000000000154,0.003333769999999999789,1438162.6818559998646,1,1,0,0,0,0,0,0,0);
INSERT INTO rollups VALUES('worker',86400,1798761600000000,1,1,'',0,0.0,0.0,1,0.85666600000000003856,0.27172511799999998771,23488378.339327998459,3,1,0,0,0,0,0,0,0);
INSERT INTO rollups VALUES('worker',86400,1798761600000000,2,1,'',0,0.0,0.0,0,0.30177999999999999269,0.032186512999999999928,1381238.6816000000107,2,0,0,0,0,0,0,0,0);
CREATE TABLE targets (
    id         INTEGER PRIMARY KEY,
    run        INTEGER NOT NULL,
    attribute  TEXT    NOT NULL,
    derivation TEXT    NOT NULL,
    outputs    TEXT    NOT NULL,
    job        INTEGER, left_out TEXT,
    UNIQUE (run, attribute)
) STRICT;
INSERT INTO targets VALUES(1,2,'hello','"/nix/store/26nkmsc1dfvsjsqnckyyby36287m97mq-hello.drv"','{"out":"/nix/store/av121qp2vf75h3b7k8vmnlhfiip0pxi1-hello"}',5,NULL);
INSERT INTO targets VALUES(2,4,'checks.mac','null','{}',NULL,'it is for aarch64-darwin, and the task is for i686-linux, x86_64-linux, x86_64-v1-linux, x86_64-v2-linux, x86_64-v3-linux');
INSERT INTO targets VALUES(3,4,'checks.page','"/nix/store/cp74madpxj2xp93ygn501s0bmwb0qazf-page.drv"','{"out":"/nix/store/fhv74r91xx0s2hy828ndllv5v1hnp6k0-page"}',10,NULL);
CREATE TABLE notices (
    id       INTEGER PRIMARY KEY AUTOINCREMENT,
    run      INTEGER NOT NULL,
    channel  TEXT    NOT NULL,
    failures INTEGER NOT NULL,
    due_at   INTEGER NOT NULL
) STRICT;
CREATE TABLE paths (
    hash       TEXT    NOT NULL PRIMARY KEY,
    info       TEXT    NOT NULL,
    file_hash  TEXT    NOT NULL,
    file_bytes INTEGER NOT NULL,
    summary    TEXT,
    file       BLOB
, origin TEXT, wanted INTEGER NOT NULL DEFAULT 0) STRICT;
INSERT INTO paths VALUES('dpny69k6r69hyg02v9qy9nqp1v334il6','{"path":"/nix/store/dpny69k6r69hyg02v9qy9nqp1v334il6-place.drv","nar_hash":"6305c317be5c666467147aa3e3692b6ed0e4230fa891b65af08c6457bb60fe98","nar_bytes":376,"ca":"text:sha256:1mwj68yfd3xmvjkyzi00yppn3l7alv71q8cjxagikg6sdwb2vxlg"}','25c06dd1fcfd7c5f2a6b92914e731ca5a19b68f00dcf9186f7a11c8787a5ae04',231,'{"path":"/nix/store/dpny69k6r69hyg02v9qy9nqp1v334il6-place.drv","outputs":{"out":"/nix/store/9i1x0p3jd45y6ciyj95yjy5g95aah92m-place"},"system":"x86_64-linux","package":"place","allows_substitutes":true,"hash_modulo":"8ff62d166fdabc199fea92211ccea6ead061eff500c4efa7dcb58fe63c3292d7"}',X'28b52ffd607800ed0600720e2e22306b9d0300839203fb267a74d1b55e57438119dc8e0d37edf805869830907a455353b66d9b9929d8a395d39cbe9429bb7ea306bf94c565408f5a7c39aab8a42402240189626340f69188f4b8bdde6d7247ff4c0a7c0be5fa8a820f4a12cc028350dd5105fbf5d7af6bd023890c9aa7b5a5692cd33197c6319f63e69260380e1e0515e235ca46494e4af5a072bda4a42f676dc38bab7098245c0925e7836383a8c6460bd8f63ea6748097016c23926d788f8b2da91ef4400d00129b8d9475fe2c3b180ed805acec30fa8d44c8070c040602038381811106d006',NULL,0);
INSERT INTO paths VALUES('26nkmsc1dfvsjsqnckyyby36287m97mq','{"path":"/nix/store/26nkmsc1dfvsjsqnckyyby36287m97mq-hello.drv","nar_hash":"cbdd9c09ac9b3983031b15b1824b55ab3050b238f4ed98ee9d4f57c71648bad7","nar_bytes":592,"references":["/nix/store/dpny69k6r69hyg02v9qy9nqp1v334il6-place.drv"],"ca":"text:sha256:1cgqkw9ld3g1kjnb8dsqhfb7lspslqm7nqafl3c0xflh5jrkz3zb"}','62098924f671f33a0343588c5b3d2b61d897704a96a4ee236fd79f7eca8df7a0',359,'{"path":"/nix/store/26nkmsc1dfvsjsqnckyyby36287m97mq-hello.drv","outputs":{"out":"/nix/store/av121qp2vf75h3b7k8vmnlhfiip0pxi1-hello"},"inputs":{"/nix/store/dpny69k6r69hyg02v9qy9nqp1v334il6-place.drv":["out"]},"system":"x86_64-linux","package":"hello","allows_substitutes":true,"hash_modulo":"2764b2a07d99cfc977d479b35f714c5f27cad4a0407dacf0d158935c490138e8"}',X'28b52ffd605001ed0a007695482e70277103fcffffffffff3f7a52b2f2bb4b36bedcff43ec5270fe5886ea9504ac3d49df34291325faff40b2854e013b003d003c008b44493044fed68a422e4911775e59d50dc7782cef23584055f42b5aa31ed0174e2bf1b7057477bfcd550768a3017477723c9631baf0b8246d0201f84a053e82d31ecd948665c1895dd097170f2b85448eafb94dc26b32b592e138a8b93b77e775ce8f47222f5bb05222e2a413464838382c91394060c50610322fc16445669e22cba8c98c41522cb67025f2b1049512fceb0fab317a771efde18ef34821541e10777e5954cec3d02868102e7790e3a00639ce03dddddddd1ad47cfa8aca941baeb9e6ce7f82d40dd7ee4b535a07a74f6555037680f963c0a67a11accef909a801c6eec124f8973efe4cca8b0115002ba4183fdbf90feec1478bbdd3cc60eca5285a2accbd40e26084110930dedd61b000bb4a13048f44c8070c040602038381811106d006',NULL,0);
INSERT INTO paths VALUES('9i1x0p3jd45y6ciyj95yjy5g95aah92m','{"path":"/nix/store/9i1x0p3jd45y6ciyj95yjy5g95aah92m-place","nar_hash":"aa68c5d1cacffbfd27703c9b2dd87008393640946c7b31d0b706ad2a03e4ec3e","nar_bytes":128,"deriver":"/nix/store/dpny69k6r69hyg02v9qy9nqp1v334il6-place.drv"}','aee65b3ae4dc4645062fefec01f758ef03fc8cdbddc140cddb5283c9d394ee01',86,NULL,X'28b52ffd20806d0200a204101870653306225a166d06865f6cfeffffb52c5dbfd21f60760aff7fb2ba70149723db4e44fb72dfc31e566c242675e13fa1c01e8cac7e65e5e41a535c00f73602091400031821843016da',NULL,0);
INSERT INTO paths VALUES('av121qp2vf75h3b7k8vmnlhfiip0pxi1','{"path":"/nix/store/av121qp2vf75h3b7k8vmnlhfiip0pxi1-hello","nar_hash":"ad9d48bc15c2f5a3aa03c32a8790d7afdf8386b775c2b5978cc22254b07d3795","nar_bytes":136,"deriver":"/nix/store/26nkmsc1dfvsjsqnckyyby36287m97mq-hello.drv"}','13edc6f8f0461ea10acb91ea09a78e232389d7d7aad5bf56ee01da52007a6154',103,NULL,X'28b52ffd2088f502003205121a70c71a03013a24912e13a8b170f4c7550507b1efb41d2e3fb329ff3f33f234ad936ccf8bba4e742e012b8385b930aa8f3539422075e33f0587bd7899f81b9485c694266468f0240800c7601818080c040602038381811106d006',NULL,0);
INSERT INTO paths VALUES('b6768c9j89x5rf406cjvck9vycn7w1wy','{"path":"/nix/store/b6768c9j89x5rf406cjvck9vycn7w1wy-source","nar_hash":"f41ef4eecc88fd282fdb3c4ce7e07a5c15db6673c60e31ea908951c4294c33c8","nar_bytes":2200,"ca":"fixed:r:sha256:1j1k9hlw8lc9j3m323n6fdkdn5awgbhffk1wvcpjizc8rkpg87pl"}','c54e5abe1c1ca681294e7107323477e1c1c008fe343e1ba57f706e3c1372a17b',964,NULL,X'28b52ffd609807d51d0006b39b3b406b9b0ec3300cc3300cc3300cc34cb82704b68a4d16f865c7be6e7f12fa56379a2445512c139ff71bb3ae53f8d60d6e268ed977868f15ad2ea01d8d009c007d00dc92738f73927398e47a971d26b9a9d44af7a19180709aec11a87719721c47eee4005997c79508ba4688413de50a163244d058aea0296147784d1cc74009516f6304bd792f1ad07129e3d3675f97bef658dbd9525b2e2540e317af8a32006a6504064a482d2f561a4fb6d426d132bc4d51865413d05a6b7ac9748b688e06d15a8354e806b428fc2a3050b601017fef67f5af96864f447888082001e1644e297ced8c228952de9e4e72912ff73c5916e32525a771f2227c1b4f5eeec930c9cdbe2e12ba2773d36332610b06c6a42e0902b55c1c78482012228cdd20d9e882c48283783106cc8327d9a02620a85090c0e259d349ce9a4fc24fbac75d24b07840209007e4b1c0e261e124a7fd1c3c170b0e401e0c185c2c80488e5258416a29f47cd16192db4a42f7e8159f519b77f27ea9564f041ee325cffb0a5afd2ef4b5ff1bec51f4ad2484a66f2521fcbfa4d4ca4b19ffdf4c7fd31a1b496aa0cbabfc7d3eeb1a6155c1cb85136e287f367c6b85b73a25df1f095fe559281b4fc56b3b9c957a1b2f3bec67010cacf08966a28132d4538eef57ab2fe195a72af73596ab3f5327902953a907adb5d65a7320b226e2fc8d03394ef688cef8aa4fd44ac7336a71dcf1a9577c1bb8fbf52e6314d0f4dee5bfc11a099b08a54d4467d44bb5fad0b94fd74ba633fe289a5e459d4ef64815d501390e03251465aadc18859bee6419b5601410a552462d97321c9fdcdde0f234a61b801ab25a124e57e5cea048e40b9a1ef98af14df869b028add5038097a871a93366864446a4202948d21870021132a2ea1268e3c11e6410912445a5f5bbce01104b35ce692769d92a57ad3dc6e08d205d915e8f38f81b5bba136cd0486d310feb95f97dc9856927113d51642a081b42934da341bb6dddd73d88a3ac0d090821019d317462a140dfdee460e45e1877e061bf9d30ce9fefe715025a0251b97c4f1318d56f4d9c5342c9b63b50dd28383a12a4868de72fddc207041cdbf073d0c581e1421821713c19287f60ba5c7cd33d49c498adb0892da4ebb324d77a8aee06394bec9a12641315bbc01760043e764b3b8c8f82939a632f026981ef2ff4d540f025e042e491bfeb8a2deae19b0cefdbf0f053535f6d1d9ddc955331fff0b760de8c35bff6905326f227f72a0d54ef2b67ff5988330d7d5bf419619d997996ff8e3796de2866a6d5f905d96b634e0ed8bd4cb2e3dab55f20e754c6a2a821158c65065007',NULL,0);
INSERT INTO paths VALUES('kdymspylw8fgxa5m6y5hx66fd6x71bx1','{"path":"/nix/store/kdymspylw8fgxa5m6y5hx66fd6x71bx1-source","nar_hash":"e0b76f1da1b146bba50ce1cffe81d5a05fcad47d37f647b81ee76c14592b6dbd","nar_bytes":632,"ca":"fixed:r:sha256:1gbd5dci8v773sw4gxipgpaclpx0sn0zxkz11jjvnimil4fnzdz0"}','7772dc7dd151530346d3be7affcb2ba396c2f0c1559faf10a3e2a3729813f394',351,NULL,X'28b52ffd607801ad0a0066554124306d9c038de886c99d5e6a08da52be0b6f353818c86a4fa4b2ba8844524406cdbc3312493b0036003500a71866436e189bc092fb2487654013e16272d08021fb22a0850d7901ac888cdd58ba660dacb51647915e8bd5588ab5d641c212ee697293c9c15510ee25088f8747c2a4670e71cfc83c6b27f981ee54e330ba5e0927b9f9c232425f3a72b2cd2f0c2d3c73862cf4e6f7e5e1cc674b514b316715756d2932bef07d7c1aebf5c5d8cafcc5d8cca128afce1cae8d137dc3994f47ee993e53810e42d13397dc3c2741fc044c2709060a4775a6d04dc86d1284c7d3e42e75d56b5ba82dd48e7156bd189b625ce1ed2e9337cb52afec6cc4ce46a7ce7c421a3fedd4a10b210033010077e0f2e8e2965e02da8c0ca270529cab0a37e3ab227d6eadfcc4396e04d89031346d87084e0227c1c9c4bc0000584a0cc81764078e59020037c500038381c0406060303030c200da',NULL,0);
INSERT INTO paths VALUES('sv699bv85cckkb3dk58dcdh6zk96qp4d','{"path":"/nix/store/sv699bv85cckkb3dk58dcdh6zk96qp4d-tool.drv","nar_hash":"9e6f2198744575f1623e33cc3db48776838761fcdc6518349e0d28535cb4e8ed","nar_bytes":376,"ca":"text:sha256:14xlvlpzl2j4s7jizzm2lmvxx0h8qilzn0gw08a3wip2nz132d8m"}','f247c6a2f080f04c28a3d996c113b6b3bff6d9b793a26b194f173aa2197749e7',230,'{"path":"/nix/store/sv699bv85cckkb3dk58dcdh6zk96qp4d-tool.drv","outputs":{"out":"/nix/store/87lww3zbi26hv8176pp1z284dhzrnbpp-tool"},"system":"x86_64-linux","package":"tool","allows_substitutes":true,"hash_modulo":"153531c2b7e2463e1402fc01fb69c40882de77a5a2fe1fe5d1440afa2fddb493"}',X'28b52ffd607800e50600424e2d2140699d0301f529099740f720c9cde258d5f018b85da97a2add871cabcb737c8ba5b66dbbb939ed8a9d14833ad3a6edfa553cf04c9bdcc4731574d6a8f359458303e17831cee339a214edf5d1226ff41295400725d75f15740f392c0a0b73bd51a7fdfaeb5f8c13992608ca869438308686324d0b42612c693138a871b0583c0493ac8c934a2e0793eb6715cf1ab696939b10404db813c6c80496cfab16567ac0b677624c0b9819c0b682ace5a4483ec8e5a00b020e00129b6061db51b2ce1b6507b7413860959d45bf9108f98081c0406060303030c200da',NULL,0);
INSERT INTO paths VALUES('cp74madpxj2xp93ygn501s0bmwb0qazf','{"path":"/nix/store/cp74madpxj2xp93ygn501s0bmwb0qazf-page.drv","nar_hash":"dd758afc0bae634d88253c37d0eb2bc211e7c46d4c2cc1225da79da3287be292","nar_bytes":496,"references":["/nix/store/sv699bv85cckkb3dk58dcdh6zk96qp4d-tool.drv"],"ca":"text:sha256:1fja4437bx50mjvfz73k6vzlzz9af44zx5m61df174r7xpi52j1x"}','58f9d15e9340b1fd43a19ce88743dbab34532755935aaa4d1f8389a605302821',322,'{"path":"/nix/store/cp74madpxj2xp93ygn501s0bmwb0qazf-page.drv","outputs":{"out":"/nix/store/fhv74r91xx0s2hy828ndllv5v1hnp6k0-page"},"inputs":{"/nix/store/sv699bv85cckkb3dk58dcdh6zk96qp4d-tool.drv":["out"]},"system":"x86_64-linux","package":"page","allows_substitutes":true,"hash_modulo":"8c42a0a1df258fb92f2b16337da002ffd52ff99ff5238c1e27c7b7cbaa874fc7"}',X'28b52ffd60f000c50900f69341242069cc03647396645a2f86bb333bfba701848c39564166be89f67ede900002981d4ce2a436003900370009cd95b612ccdee4e1ebab7ae738ba6da6090d96be54df4af201cf10753168760177778a1fda03dc3980bb2b08ddb64a1942307b9d200c6688cd94c53aa52915d34c44d324490ab9a3a689db720e7cde3ffc874f1910461053c4b72a5bb1296a5eb9c8475d2c0486294d6616bb2e0472d7b8d8284b381cd442b683a66dcb489b10cd0f5fa2c83bf0ab955c1b250f1fbbaea510262a44893d7c1cf8bcc781bff32ca0aa4a2333eeeeeefedef3be41b5f5b0dec1e7e07bf8b401dd77f0653a297b45ef1c7868084ddb43abaa449b01c6d1cd599d8c5c3205e3b850021200cb5b8cb0750e923d216532d276bd1ce6e9e114a0bda22342fa211406081e89900f18080c0406060303230ca00d',NULL,0);
INSERT INTO paths VALUES('87lww3zbi26hv8176pp1z284dhzrnbpp','{"path":"/nix/store/87lww3zbi26hv8176pp1z284dhzrnbpp-tool","nar_hash":"8bf04c7bc8aab172029f5426935db301f5dc02d2ea6a581e03fa7eca45f671d1","nar_bytes":120,"deriver":"/nix/store/sv699bv85cckkb3dk58dcdh6zk96qp4d-tool.drv","signatures":["up-1:AMruLaWQr8kotektf3PUwVYtLEAQfKMWcT8hd8QTByjJ448koNpMf3qr6i0mR4h4Sxd1uOioK6fLo7CKxggDBw=="]}','',0,NULL,NULL,'{"upstream":"http://127.0.0.1:45851","file":"nar/1w69hmlckfj8dmxqxg0j0n9xkwlhc7prnhj8l9jgypdbnn5pvd5w.nar.xz","compression":"xz"}',0);
INSERT INTO paths VALUES('fhv74r91xx0s2hy828ndllv5v1hnp6k0','{"path":"/nix/store/fhv74r91xx0s2hy828ndllv5v1hnp6k0-page","nar_hash":"8bf04c7bc8aab172029f5426935db301f5dc02d2ea6a581e03fa7eca45f671d1","nar_bytes":120,"deriver":"/nix/store/cp74madpxj2xp93ygn501s0bmwb0qazf-page.drv"}','0fa5bba881b3c3fd092234d18142eff6db4c2c7c7e3662aa9c08286bf1eee800',92,NULL,X'28b52ffd20789d020052440f1880d519038185cc7ff24f44769a81d9e8814379ddae3c4a01ff3f4230d5356ed46ce2a6aa87db3147c136fa4726b00b1f077f92f0598b6a97002b2f0208005328060c040602038181c1c0c008036803',NULL,0);
CREATE TABLE holdings (
    shelf   TEXT    NOT NULL,
    name    TEXT    NOT NULL,
    bytes   INTEGER NOT NULL,
    used_at INTEGER NOT NULL,
    PRIMARY KEY (shelf, name)
) STRICT, WITHOUT ROWID;
CREATE TABLE lessons (
    pack BLOB NOT NULL
) STRICT;
DELETE FROM sqlite_sequence;
INSERT INTO sqlite_sequence VALUES('tokens',3);
INSERT INTO sqlite_sequence VALUES('audit',12);
INSERT INTO sqlite_sequence VALUES('projects',2);
INSERT INTO sqlite_sequence VALUES('credentials',1);
INSERT INTO sqlite_sequence VALUES('users',1);
CREATE INDEX passes_by_expiry ON passes (expires_at);
CREATE INDEX passes_by_holder ON passes (holder);
CREATE UNIQUE INDEX credentials_in_force ON credentials (worker) WHERE removed = 0;
CREATE INDEX audit_by_actor ON audit (actor, id);
CREATE INDEX audit_by_action ON audit (action, id);
CREATE INDEX audit_by_subject ON audit (subject, id);
CREATE INDEX runs_by_state ON runs (state, project);
CREATE INDEX runs_hidden ON runs (id) WHERE hidden = 1;
CREATE INDEX runs_triggered ON runs (project, task, id) WHERE triggered = 1;
CREATE INDEX jobs_by_run ON jobs (run);
CREATE INDEX jobs_by_state ON jobs (state, project);
CREATE INDEX jobs_by_derivation ON jobs (derivation) WHERE derivation IS NOT NULL;
CREATE INDEX shared_jobs_by_job ON shared_jobs (job);
CREATE INDEX shared_jobs_by_project ON shared_jobs (project, job);
CREATE UNIQUE INDEX attempts_by_job ON attempts (job, number);
CREATE INDEX attempts_by_worker ON attempts (worker);
CREATE INDEX decisions_by_time ON decisions (made_at);
CREATE INDEX targets_by_run ON targets (run);
CREATE INDEX notices_by_time ON notices (channel, due_at);
CREATE INDEX holdings_by_use ON holdings (shelf, used_at, bytes);
CREATE INDEX paths_wanted ON paths (hash) WHERE wanted = 1;
COMMIT;
