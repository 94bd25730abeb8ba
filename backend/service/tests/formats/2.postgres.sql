SET statement_timeout = 0;
SET lock_timeout = 0;
SET idle_in_transaction_session_timeout = 0;
SET client_encoding = 'UTF8';
SET standard_conforming_strings = on;
SELECT pg_catalog.set_config('search_path', '', false);
SET check_function_bodies = false;
SET xmloption = content;
SET client_min_messages = warning;
SET row_security = off;
SET default_tablespace = '';
SET default_table_access_method = heap;
CREATE TABLE public._sqlx_migrations (
    version bigint NOT NULL,
    description text NOT NULL,
    installed_on timestamp with time zone DEFAULT now() NOT NULL,
    success boolean NOT NULL,
    checksum bytea NOT NULL,
    execution_time bigint NOT NULL
);
CREATE TABLE public.attempts (
    id bigint NOT NULL,
    job bigint NOT NULL,
    number bigint NOT NULL,
    worker bigint NOT NULL,
    started_at bigint NOT NULL,
    peak_bytes bigint NOT NULL,
    ended_at bigint,
    outcome text,
    context text NOT NULL,
    ending text
);
CREATE TABLE public.audit (
    id bigint NOT NULL,
    done_at bigint NOT NULL,
    actor text NOT NULL,
    identity text,
    action text NOT NULL,
    subject text NOT NULL,
    detail text NOT NULL
);
ALTER TABLE public.audit ALTER COLUMN id ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME public.audit_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);
CREATE TABLE public.credentials (
    id bigint NOT NULL,
    hash text NOT NULL,
    worker text NOT NULL,
    ledger text NOT NULL,
    removed bigint NOT NULL
);
ALTER TABLE public.credentials ALTER COLUMN id ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME public.credentials_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);
CREATE TABLE public.cut_logs (
    attempt bigint NOT NULL
);
CREATE TABLE public.decisions (
    first_attempt bigint NOT NULL,
    last_attempt bigint NOT NULL,
    made_at bigint NOT NULL,
    pack bytea NOT NULL
);
ALTER TABLE ONLY public.decisions ALTER COLUMN pack SET STORAGE EXTERNAL;
CREATE TABLE public.farm (
    identity text NOT NULL,
    last_run bigint NOT NULL,
    last_job bigint NOT NULL,
    last_attempt bigint NOT NULL
);
CREATE TABLE public.holdings (
    shelf text NOT NULL,
    name text NOT NULL,
    bytes bigint NOT NULL,
    used_at bigint NOT NULL
);
CREATE TABLE public.jobs (
    id bigint NOT NULL,
    run bigint NOT NULL,
    project bigint NOT NULL,
    name text NOT NULL,
    kind text NOT NULL,
    derivation text,
    system text,
    state text NOT NULL,
    prioritized bigint NOT NULL,
    ready_at bigint,
    ended_at bigint,
    attempts bigint NOT NULL,
    worker bigint,
    released_by bigint,
    progress text NOT NULL,
    needs text NOT NULL,
    definition text NOT NULL
);
CREATE TABLE public.leader (
    epoch bigint NOT NULL,
    address text
);
CREATE TABLE public.lessons (
    pack bytea NOT NULL
);
CREATE TABLE public.lost_paths (
    hash text NOT NULL,
    info text NOT NULL
);
CREATE TABLE public.notices (
    id bigint NOT NULL,
    run bigint NOT NULL,
    channel text NOT NULL,
    failures bigint NOT NULL,
    due_at bigint NOT NULL
);
ALTER TABLE public.notices ALTER COLUMN id ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME public.notices_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);
CREATE TABLE public.passes (
    hash text NOT NULL,
    kind text NOT NULL,
    holder text NOT NULL,
    expires_at bigint NOT NULL
);
CREATE TABLE public.past_jobs (
    run bigint NOT NULL,
    job bigint NOT NULL,
    state text NOT NULL,
    ready_at bigint,
    ended_at bigint,
    attempts bigint NOT NULL,
    worker bigint,
    progress text NOT NULL
);
CREATE TABLE public.paths (
    hash text NOT NULL,
    info text NOT NULL,
    file_hash text NOT NULL,
    file_bytes bigint NOT NULL,
    summary text,
    file bytea,
    origin text,
    wanted bigint DEFAULT 0 NOT NULL
);
CREATE TABLE public.projects (
    id bigint NOT NULL,
    name text NOT NULL
);
ALTER TABLE public.projects ALTER COLUMN id ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME public.projects_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);
CREATE TABLE public.readers (
    name text NOT NULL,
    reader text NOT NULL,
    given_by text NOT NULL
);
CREATE TABLE public.refs (
    project bigint NOT NULL,
    task text NOT NULL,
    name text NOT NULL,
    revision text NOT NULL,
    origin text NOT NULL,
    waiting bigint NOT NULL,
    unreported bigint NOT NULL
);
CREATE TABLE public.reservations (
    id bigint NOT NULL,
    ended bigint NOT NULL,
    reservation text NOT NULL
);
CREATE TABLE public.rollups (
    per text NOT NULL,
    step_secs bigint NOT NULL,
    start bigint NOT NULL,
    project bigint NOT NULL,
    worker bigint NOT NULL,
    task text NOT NULL,
    started bigint NOT NULL,
    wait_secs double precision NOT NULL,
    longest_wait_secs double precision NOT NULL,
    failed_jobs bigint NOT NULL,
    slot_secs double precision NOT NULL,
    cpu_secs double precision NOT NULL,
    memory_byte_secs double precision NOT NULL,
    succeeded bigint NOT NULL,
    failed bigint NOT NULL,
    timed_out bigint NOT NULL,
    out_of_memory bigint NOT NULL,
    lost bigint NOT NULL,
    stalled bigint NOT NULL,
    worker_fault bigint NOT NULL,
    cancelled bigint NOT NULL,
    deferred bigint NOT NULL
)
WITH (fillfactor='70');
CREATE TABLE public.runs (
    id bigint NOT NULL,
    project bigint NOT NULL,
    task text,
    submitter text NOT NULL,
    created_at bigint NOT NULL,
    options text NOT NULL,
    triggered bigint DEFAULT 0 NOT NULL,
    hidden bigint NOT NULL,
    state text NOT NULL,
    prioritized bigint NOT NULL,
    expecting bigint NOT NULL,
    retried bigint NOT NULL,
    terms text NOT NULL,
    ended_at bigint,
    counts text NOT NULL,
    request_key text,
    request_hash text,
    revision text,
    line text,
    origin text DEFAULT '{}'::text NOT NULL,
    recipe text,
    unchanged bigint DEFAULT 0 NOT NULL,
    pinned bigint DEFAULT 0 NOT NULL,
    forge text,
    repository text,
    unreported bigint DEFAULT 0 NOT NULL,
    reported text
);
CREATE TABLE public.settings (
    name text NOT NULL,
    value text NOT NULL
);
CREATE TABLE public.shared_jobs (
    run bigint NOT NULL,
    job bigint NOT NULL,
    project bigint NOT NULL
);
CREATE TABLE public.targets (
    id bigint NOT NULL,
    run bigint NOT NULL,
    attribute text NOT NULL,
    derivation text NOT NULL,
    outputs text NOT NULL,
    job bigint,
    left_out text
);
ALTER TABLE public.targets ALTER COLUMN id ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME public.targets_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);
CREATE TABLE public.tokens (
    id bigint NOT NULL,
    hash text NOT NULL,
    name text NOT NULL,
    role text NOT NULL,
    projects text NOT NULL,
    trusted bigint NOT NULL,
    created_at bigint NOT NULL,
    expires_at bigint
);
ALTER TABLE public.tokens ALTER COLUMN id ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME public.tokens_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);
CREATE TABLE public.users (
    id bigint NOT NULL,
    name text NOT NULL,
    role text NOT NULL,
    projects text NOT NULL,
    created_at bigint NOT NULL,
    changed_at bigint NOT NULL,
    password text NOT NULL,
    subject text
);
ALTER TABLE public.users ALTER COLUMN id ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME public.users_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);
CREATE TABLE public.workers (
    id bigint NOT NULL,
    name text NOT NULL,
    info text NOT NULL,
    memory_total_bytes bigint,
    seen_at bigint NOT NULL,
    standing text NOT NULL
);
INSERT INTO public._sqlx_migrations VALUES (1, '0001_initial', '2027-01-02 15:47:05.866471+00', true, '\x5b6c220561c690ab51bf82a6b7fd9c2e3f53e917d8f01599d53175317d1e3d14c7f39dd24e76a4031a8add208df2926e', 29745660);
INSERT INTO public._sqlx_migrations VALUES (2, '0002_targets_left_out', '2027-01-02 15:47:05.896613+00', true, '\x90d4ee9ebd90030b3a243565813586fd090c7041bb5eff4b36b16482c35a7fd7bf9bc6f58addb006af9b9289d33d8aa4', 359600);
INSERT INTO public._sqlx_migrations VALUES (3, '0003_upstream_paths', '2027-01-02 15:47:05.897126+00', true, '\xfe3feac59ddd6b552e0c8ad3ab5a83885eb64d8d6b3425a524488301324bbe2515e4d46678c0887e581468f79b801ef7', 817137);
INSERT INTO public._sqlx_migrations VALUES (4, '0004_request_keys', '2027-01-02 15:47:05.89811+00', true, '\xd9e91f432e852a8f5b28548744675786f797a2a7649dfeb4c230509b54461114828ff31a79bf15840682ca114f51802b', 813882);
INSERT INTO public._sqlx_migrations VALUES (5, '0005_readers', '2027-01-02 15:47:05.899131+00', true, '\xe6f239b3a95975686e8a6409d31fdf8dad9f1450cdc9d8394cb6c2deb1a19a7bfe269a0bcbe884ec1ac82db76794f98b', 91818763);
INSERT INTO public._sqlx_migrations VALUES (6, '0006_superusers_runs', '2027-01-02 15:47:05.991257+00', true, '\x99f49d9f353c8829af7d042e4d04d2f2b4d23e9828414e9185b128ac8f31a2c93dc04db5c375b86fb4f6e59dc4000d86', 866061);
INSERT INTO public._sqlx_migrations VALUES (7, '0007_losses', '2027-01-02 15:47:05.992312+00', true, '\x393d302fe92f78efa2179c2a04dd6fb740614abaf2e14a70f272244ff14fd44347c3820b596b4a2e788e4ed84ae815d2', 2022102);
INSERT INTO public._sqlx_migrations VALUES (8, '0008_target_limits', '2027-01-02 15:47:05.994724+00', true, '\xa416a36e3a6c76ff37edc4a9d86d78ba96956df4a413339355973bf635bf1d0ba7722fef1e52d13da384c4af85ea8680', 616560);
INSERT INTO public._sqlx_migrations VALUES (9, '0009_runs_as_they_ended', '2027-01-02 15:47:05.995523+00', true, '\x6cca8d7405a5e05b724f38e524db1af94a1f6557636b0504b9cf1260ee097f6912bf97de137082d59d9eaaa007046667', 3585443);
INSERT INTO public._sqlx_migrations VALUES (10, '0010_refs', '2027-01-02 15:47:05.999313+00', true, '\x75cfbca62bd2c1ccf273a77c3203b5b5825b264c48baf898b9d474e6d21570ff20608512b1c1fc1298b48cc634976e8d', 3718734);
INSERT INTO public.attempts VALUES (1, 1, 1, 1, 1798904826153056, 0, 1798904826160414, 'succeeded', '{"project":1,"kind":"build","history":"1/make","cores":1,"predicted_bytes":0,"predicted_secs":0.0,"is_guess":true,"waited_secs":0.106354,"missing_bytes":0,"missing_paths":0,"cpu_score":980.0}', '{"at":"2027-01-02T15:47:06.160414Z","outcome":"succeeded","exit_code":0,"measured":{"prefetch":{"bytes":0,"paths":0,"offset_secs":0.000058943,"secs":0.000336601},"build_secs":0.001471335,"cpu_secs":0.000898,"peak_bytes":10665984,"disk":{"bytes":5,"paths":1,"offset_secs":0.00224471,"secs":0.000383196}},"output_bytes":5,"outputs":1,"neighbours":0.0}');
INSERT INTO public.attempts VALUES (2, 2, 1, 1, 1798904826160414, 0, 1798904826165394, 'failed', '{"project":1,"kind":"build","history":"1/fail","cores":1,"predicted_bytes":10665984,"predicted_secs":0.001471335,"is_guess":true,"waited_secs":0.0,"missing_bytes":0,"missing_paths":0,"cpu_score":980.0}', '{"at":"2027-01-02T15:47:06.165394Z","outcome":"failed","message":"exited with status 2","exit_code":2,"measured":{"prefetch":{"bytes":0,"paths":0,"offset_secs":0.000054978,"secs":0.000389275},"build_secs":0.001143477,"cpu_secs":0.0009388039999999999,"peak_bytes":10661888},"output_bytes":0,"outputs":0,"neighbours":0.0}');
INSERT INTO public.attempts VALUES (3, 4, 1, 1, 1798904826226730, 0, 1798904826258319, 'succeeded', '{"project":2,"kind":"build","history":"nix/place\tx86_64-linux","cores":1,"predicted_bytes":10663936,"predicted_secs":0.001471335,"is_guess":true,"waited_secs":0.0,"missing_bytes":0,"missing_paths":0,"cpu_score":980.0,"limits":{"timeout":36000.0,"max_silence":7200.0}}', '{"at":"2027-01-02T15:47:06.258319Z","outcome":"succeeded","measured":{"prefetch":{"bytes":0,"paths":0,"offset_secs":0.000032559,"secs":0.01778157},"build_secs":0.007337377,"cpu_secs":0.006447240999999999,"peak_bytes":4571136,"build_cores":2},"output_bytes":128,"outputs":1,"neighbours":0.0}');
INSERT INTO public.attempts VALUES (4, 5, 1, 1, 1798904826258319, 0, 1798904826273836, 'succeeded', '{"project":2,"kind":"build","history":"nix/hello\tx86_64-linux","cores":1,"predicted_bytes":8633003,"predicted_secs":0.004404356,"is_guess":true,"waited_secs":0.0,"missing_bytes":0,"missing_paths":0,"cpu_score":980.0,"limits":{"timeout":36000.0,"max_silence":7200.0}}', '{"at":"2027-01-02T15:47:06.273836Z","outcome":"succeeded","measured":{"prefetch":{"bytes":0,"paths":0,"offset_secs":0.000037366,"secs":0.000956857},"build_secs":0.007881864,"cpu_secs":0.007066481999999999,"peak_bytes":5087232,"build_cores":2},"output_bytes":136,"outputs":1,"neighbours":0.0}');
INSERT INTO public.attempts VALUES (6, 9, 1, 1, 1798904826358347, 0, 1798904826542625, 'succeeded', '{"project":1,"kind":"evaluation","history":"1/ci","cores":1,"predicted_bytes":0,"predicted_secs":0.0,"is_guess":true,"waited_secs":0.0,"missing_bytes":null,"missing_paths":null,"cpu_score":980.0,"limits":{"timeout":3600.0}}', '{"at":"2027-01-02T15:47:06.542625Z","outcome":"succeeded","measured":{"fetch_secs":0.061027114,"build_secs":0.086532716,"cpu_secs":0.135633433,"peak_bytes":38293504,"upload":{"bytes":2848,"paths":2,"offset_secs":0.079274594,"secs":0.002262096}},"output_bytes":0,"outputs":0,"neighbours":0.0}');
INSERT INTO public.attempts VALUES (7, 10, 1, 1, 1798904826562613, 0, 1798904826590527, 'succeeded', '{"project":1,"kind":"build","history":"nix/page\tx86_64-linux","cores":1,"predicted_bytes":7746560,"predicted_secs":0.18791480532,"is_guess":true,"waited_secs":0.022919,"missing_bytes":120,"missing_paths":1,"cpu_score":980.0,"limits":{"timeout":600.0,"max_silence":7200.0}}', '{"at":"2027-01-02T15:47:06.590527Z","outcome":"succeeded","measured":{"prefetch":{"bytes":120,"paths":1,"offset_secs":0.00006304,"secs":0.014687193},"build_secs":0.007911194,"cpu_secs":0.007339209000000003,"peak_bytes":4628480,"build_cores":1},"output_bytes":120,"outputs":1,"neighbours":0.9999999999999996}');
INSERT INTO public.attempts VALUES (5, 6, 1, 1, 1798904826351871, 516096, NULL, NULL, '{"project":2,"kind":"build","history":"2/running","cores":1,"predicted_bytes":7746560,"predicted_secs":0.007609620500000001,"is_guess":true,"waited_secs":0.0,"missing_bytes":0,"missing_paths":0,"cpu_score":980.0}', NULL);
INSERT INTO public.audit OVERRIDING SYSTEM VALUE VALUES (1, 1798904826022727, 'tally', NULL, 'create_token', 'token 1', 'admin: superuser');
INSERT INTO public.audit OVERRIDING SYSTEM VALUE VALUES (2, 1798904826027073, 'tally', NULL, 'create_token', 'token 2', 'worker: worker');
INSERT INTO public.audit OVERRIDING SYSTEM VALUE VALUES (3, 1798904826046760, 'admin', '{"token":1}', 'submit', 'run 1', 'in site');
INSERT INTO public.audit OVERRIDING SYSTEM VALUE VALUES (4, 1798904826151053, 'worker', '{"token":2}', 'enrol_worker', 'worker old', 'ledger 32c6457e419403f1206dd822c3651e48');
INSERT INTO public.audit OVERRIDING SYSTEM VALUE VALUES (5, 1798904826226783, 'admin', '{"token":1}', 'submit', 'run 2', 'in default');
INSERT INTO public.audit OVERRIDING SYSTEM VALUE VALUES (6, 1798904826312215, 'admin', '{"token":1}', 'create_user', 'user ann', 'member of site');
INSERT INTO public.audit OVERRIDING SYSTEM VALUE VALUES (7, 1798904826332414, 'admin', '{"token":1}', 'create_token', 'token 3', 'dashboard: viewer');
INSERT INTO public.audit OVERRIDING SYSTEM VALUE VALUES (8, 1798904826337326, 'admin', '{"token":1}', 'set_config', 'setting effort.budget', 'set, from 0.2 to 0.5');
INSERT INTO public.audit OVERRIDING SYSTEM VALUE VALUES (9, 1798904826341963, 'admin', '{"token":1}', 'set_resource', 'resource licence', 'set, from nothing to 2');
INSERT INTO public.audit OVERRIDING SYSTEM VALUE VALUES (10, 1798904826346438, 'admin', '{"token":1}', 'reserve', 'reservation 1', '1 of licence for site until 2099-01-01T00:00:00.000000Z');
INSERT INTO public.audit OVERRIDING SYSTEM VALUE VALUES (11, 1798904826351921, 'admin', '{"token":1}', 'submit', 'run 3', 'in default');
INSERT INTO public.audit OVERRIDING SYSTEM VALUE VALUES (12, 1798904826358370, 'admin', '{"token":1}', 'start_task', 'run 4', 'site/ci');
INSERT INTO public.audit OVERRIDING SYSTEM VALUE VALUES (13, 1798904826599192, 'admin', '{"token":1}', 'pin', 'run 2', '');
INSERT INTO public.audit OVERRIDING SYSTEM VALUE VALUES (14, 1798904826738021, 'worker', '{"token":2}', 'enrol_worker', 'worker relay', 'ledger 0377a711ed37bbf497bce39b91598007');
INSERT INTO public.credentials OVERRIDING SYSTEM VALUE VALUES (1, '7ba90b30ac294ab24442503fb322cb92803c61cfbc0faad2764985acfa618703', 'old', '32c6457e419403f1206dd822c3651e48', 0);
INSERT INTO public.credentials OVERRIDING SYSTEM VALUE VALUES (2, '07c41a14e1223cdc5d49b4ab8b8483e0dfc86b780cab6414e913a86d318e8f74', 'relay', '0377a711ed37bbf497bce39b91598007', 0);
INSERT INTO public.decisions VALUES (1, 1, 1798904826153056, '\x28b52ffd608f027d0f0006e15f24308b3807a540fd6277b9b67676a87493cd72b6ce9fc9875c40bf785d734229680883250455005300540093c14a0ee1d956c9350b9c62e79d0af15793280149d22cec4f3bf6d7772a4411dbe61479e7d923cdbd28bffebc78f6b9d18c90af2b344cb2304a4093b08582310a422241280962914812676ffd52d85b4adbada7025fcb4f1fec2d37fa4ad833bf2a86f376c4e144baf2cb799e9b1c5f60e7a8a9e33d7d7c55143bf754c96df914fb7e5530bad639b51e488e60ee83a14e8404a8f50eecc3dc769ab033365e038e05ed34e12bd9170c86e1446694566ab86dae7426d9180d766792ed6ba7d9ec50eb7d3850dba9aa51e4f49558d8b9e363e7d1f820243ecebec77d29ec4cb16f83da0c1dc5de1162a990bf1207eef338e88b61815d4e0ecf85709a010055c5503df21a6a70f0ec116bb7e3b3775b87381b346a2abfbe914afdd8e7280cb358309646a358164dc0c250a053a841ad3269808ed9495f0a66d9760af93afb035df4b8530becec880e5fd54a0a77e723d160144ba3112b2020826789f50409993f6b160aac4e4aac9eb36650b97dc52319a4010ecbdc6f535ceb2a396644a06454a3001198d03532a50759232311cdbe6d28728de45eb6cceb5ba8a0f262cf828809326f2628c755398315e65e2083f83d87d32d4aa51b2224c6f43348b631a80c4a01');
INSERT INTO public.decisions VALUES (2, 2, 1798904826160414, '\x28b52ffd6023031d1100b6226524206baa0e68300fc903178c132762847a1f34de81810688883620319bc65013488020430359005b00590047c34de05819f004111eee9d6057815bee95e946f5acb586688d51dce3f6ecb3335dc606f0a3d5ac4cefde78304eeaec4f9c77a72cd1c938bbc2822c4783209ac32516c72008c911801c0189e448eede7b96b8373571f7de0a675ce342ee4db174b6281ad33407e21e7a7631bc7237168eb44c9d390bee557abb8871a1b3eb89b05a345dea8c511424b120477d5c6fb9f3d92527eca555efc104092843552e4548885ef3003f506eb8094ce7ab6c5067c1d98108675cd1768f5e33e4c87db72e472e7ca25eaa41c25ae1b4304a732088c3355c862397a7b306a1aab34471af3d63759e9d5132e6e3707ce019e25e2d777e72bb4a68b9f78c2ab5b29e1d8ee4e781d119c3823b553995b294150d00d7c570bd113b6a80f2ee52dd86f5eefdd861d28695de52678f702188a3a3241a458134a6259a625910498248b8d13b3bbbfb23a1f4c05b0bee75311dce2e9e5632532869cca2b4a660144e83cea9253fca9453514fd1dc9d8a7a0137202082e748de01b811129aff05599828c8cb232a48042bf2428844b9810ba1c1605378dd551b97112125038db012e0e5d517ca1770a40eb5fe247832e82892016e065be6800619cd46ec01f2178c4d4c9b8ff2c357e31ac53db533ef93505dcf8b9585de98707c8582a102ef9d7e8a60e32b1d012be668412ee2570ea75b944a0f8a901c7cb71183e28214');
INSERT INTO public.decisions VALUES (3, 3, 1798904826226730, '\x28b52ffd604903d51100b6246a24206dac03e1310664a42db13184873c21e9ab841d411a182d6a00ffb0a519b484101046885e0060005e00045f4cc11a2ec2d2ce912a60091e40dc2bc1ae018fb457a6eba85fcff3289ea761dae3f6ecaf335dc826f8516a56a66f8f7830cee9eb509c6fa7fca013f2f504b62c1c455138ac2d98d624070a4b242cb15098f2f6deafa5bd2789bbf79113e52a652929fac5356ed4de133fbe9ce5591c87250da25fd5c22b7744c33d96a72fa7d05e1f6f1b316ef4554111528da63b7d35cb922c9884d5c7f59176feaae484bd94ea3590e000e5a8caa507088ed72cc00f941b2e02d3f92a173096d419921fe5c951d3633ced8e9ade1753b4db1daf397272df2395930b2147efc42061ad505a2c92a5610ad61a2ec4c965e9cb4926ea4b59da6bcf581db4334ac8841c47087e25ed35d2ce4f6e570923ed3d1d755a59bf98930c41d0f1b5a0d01e0055b5501d8292302618c7390c88b74bdc35a27ebd23b511436fefc70d9332ece3edf4757e1ba788a35312872d8da32c4ec2600c53245cc7fbeaca940353b7de0e49f8f862da21f888427b6dcc86af8aa595cc34529e86599e87d1305c049d520739202042e220c13bd551d7199c3d7834235674d79ab79540a0dc80e508a006e1bb816390313c2ecb424a861a6124f06b575f2e5ff8913aa4b5a8e0c958471106f8196c99031a62341bb107945e3036315d3eca0c5f916b14f7d7c93c514275951763167a63c2912b14870abcd7ca4e4169dcb52340451e2dc8a087ded02650dd307d80899e6a238df9be494215580a');
INSERT INTO public.decisions VALUES (4, 4, 1798904826258319, '\x28b52ffd605303f51100c6646a24206dac0341a50ec8485b626398574152d0a2c935061c216ac4600fdc545eaa020c08b2445f0060005e00055f4cc11a6ec2d2ce913260092240dc2bc1ae028fb457a61bd52fe77914cfd330ed717bf6d799ee6313fc28352bd3b7431e8c73fa3a14e7db293be87c7c5de1499645a3281cd60298d624080a4b242c11a030e5edbd5f4c7b4f1277ef23019f2857294b49d12fae711bed3db1e36b616c599c4583e857c5f0ca0d6138c7f2f4e516daabe32d23c66d7c55508414a3e94e5f4eb3308c61587d5c1f69e7af4a4ed84ba9de030912506e54b91421217acd030c41b9e126309dafb20163499d01fc284f8e9adee26977d4f4be98a2dd1ebde68693fb1ea99c5c0845bd538384b542a95992866916a660ade13e9c5c96be9c64a2be94a5bdf68cd5413ba37c4cc87184e057d25e23edfce4769530d2de33aad3cafac59c640882d117c3420b0055c5503d8292302618c7398b88b74bdc1552bfde91da06436fefc70e9336ace3edf4f51923470d8ece614be3288b932c18c3149648b8d1fbeacad40353b7de0e49e8f86ada21f8c8427b654c87af8aa595ccb4a13c0db33ccfa25938089d52cb3a2020024218247807d551d7199c3dd034236c74979db79140a0b8c10a08a020e1f3c059d8315096653125038d2f2790acab2d9427e89144d29ad5e0f5f002ca08bc2e98c1c18f359a8d78079f5ce08658a2f9f246c81ebe12d728eeadcbbcd087ca2a5eac2cf4ce842357280e1578af959d82d2b86b47808a3c5a90410fbda14da0ba61f201167aaa8d24e6cb4d12aa1052');
INSERT INTO public.decisions VALUES (5, 5, 1798904826351871, '\x28b52ffd60380345110066e36624206baa0ec09887e481c3cf3dbb3c21f94f5aff20c021240209cb8f6656810a3040c0a2015b005d005a00ac255ac74560a92ae0291e3cdc3bc5ae01b7dc2bd38dea19e23809c7511277697bf6d9996e63110c69352bd3bb3fc0284deaec8f34ef4e994167e3ec0907d31c4a92589a63144e390e9086381a82411a72f7de33c5bda989bbf7565256f48cabb4907b53cc386b8bb22818c63df4ec5a78e57e583cc63275f614dc2b03ee4292163abb1e29568ba64b9d1d4d69c8e2b485691572bde5ce67979cb19756bd06531ca00c55b9f4002182cd02ec40b9e322309db072419d040feeafa2e01957b4dd23d80c3db9f0d6f5e4c627eaa51864ac354e4ad3280bd212cd75dcc693cbd3d97250d51992b8d79e527dcf4e4936e6f3587ae2d9e15e2d778672bbca68b9f78c2ab5b29eb527f9796274b6a0e04e55af520e00d7b570bda56a217eeede901b266558065ceaec0c324a59d1a4391cc5619c46a14020961e722c2d511624598ea6299a8c1bc1b3b3bb3f3232ce16f727de5270af8bd97076f1b492994288a32812c76994e63dd039b56448997a15051b273620200222708ce41daebe3456b2170cca880fbbf52bb31827516de0c368444163d45496c529196ac48d8035aefe5cbea123a9b0752ee0edf885138a50ec02993ea06946b3117ba0ed05e310e36584fcf0955ca3715f4ee6c12a54d67831b3f06413b25dc139d4943eaebf9b0711ba7cd54cc085395e208bf88dc3c92dcaa48745480ebede884171460a');
INSERT INTO public.decisions VALUES (6, 6, 1798904826358347, '\x28b52ffd609203a5120076a46824308b380745686db1b05c2b923a20bf4989de7b14e7120b1245ffd1bfc7a452d010064b085d005d005f002c619b6c306141bb4de0683260c92140dc2bb99e02a7f493e53ee6174330d62cfa681bf6d7596e6403b8c9094e96d73f3417c1f8752882d74b864818f9ba82935814cc8268983a096512048505242cc05198727def57a3ef2871f79e0af031e3bef9c59ec710e41e5f8c057d9c9e29f9bd497ef18cd6a1efc8902fa69fdc0f8d07925f15235a07fe7a1eadd9f105fd84b46d44d13abe2a4a3f5b6e9c8de7293d7f550fba5e39f51e488e40b263be9508098fd63cc00e92db6d4292e333c5a658e89f29b62f9e64eb9fb7ed54c51aa649380e6439268c614ab3608dc3a0c84d8de7ad831ebd9121189e9bd3490ae62889d26e23cf5b96be1cc6104c199e6b92387d298b7e368ce6032d8c5e04425f897e527a6e6f7b3e47e93b0055c5a82073dbcdebbb710394f1ebae5dcf0c0b691bbfce0e8e1eb6308db23489822598c292e7f6d1be26af4f7ae839c8d7420fb9066cf8aa58daf7c5a8988491e5573707b18ca716f493593a94059358160b05a3781e24945862fa710b45202002421833671ec0cc000bdd7f24438b191c3df8bf212a68d445eca59c446d834d20f030c1946cf0dcb17aa8fd445cee3a1fce58b519c8d07d34b438300c085232d68830016cba66c3002717fa24c0eedd360ad0c0f4ce074b880c5d52442b9308f24d1e15c25d0ea3696dc446781dbf2fc6994b752f66c6d870c02a4e8949d50ad7c33b54a0e3307486bea7c8bc8ed0cc5367025a58e305b288df7218b14599f49808e733db0b929b10d046a5');
INSERT INTO public.decisions VALUES (7, 7, 1798904826562613, '\x28b52ffd605d04ed150046ec7d24206dac03e1f401c92bd7a043781544056e985e63c011a2e29f104f1d91414b0801618408710075007300dc701198caa772c1d552ac2a09ae942551b0868b70d518a3681a2579e7682a60091e40dc2bc1ae0187bc57a6eba8570bc3146cb9e43dda967d75a6fbb0097ee8242bd3bf473c3092f3ea5024ff4ef941e5c3d51312e69a53146ebd65f11476d05682adc4d256fb7befd5f2de53e2ee3d245ca36dbcf7e4c7d5728a5b2ccb83e85564e1953b82e13c96a7e3e89dea75321c68993accb05476bdc27b7d3ccb88a26d5c455aa2acb560cdb2a0084e8c2b47efbc5a12ccbc432ba3f820a1a63baf5aa22c66c19a85618af55e1fae87bcf355244ad84ba75e03090e506ed4b8f400c1f1340bb0030d4e0495124b4a477e284f679a0fd3bc3bd37cae78a2fdfe1c12716c6989e298681d78c1d8d216734bb1ded3dc604b59cd35cb397121c41061ad50724a5b16d6701f9cb82c5d3144e8d89cae5af25e5b4695bd57c83b3f71bb4608796fe9a87363bd5a4e6408828eab0585f7393995728c13bd0a0091c842e41053845162e11cc740fc5de2ae11f5eaf0f9fba36e37ac7fef871b2465d8c7b3f3eaccb0b3b10647ce4a14d712c798b5586db108d7f15cb1c6ae1ad6b40671c37db8fa3b14e1e36ab177083264c35584a58d570b9145e564da0f8498ce4314de6b94b09799365aa32c92a66114264ea81111320e196488686634a914ab01200222600cdd791120386a99828a34a9b41d80a11d9f3d2ef52c19bd3083fed7ea97739e0144ed8465a6718c38c9a23521e9dc087485b708f08b2a8e878d938787f9b86bec21acd839420e5fda84173bb7351ba149a1b281f8a15824482795fc742d502c6cae6a65862261784c230b992821b7955e30cf551d8aca51d40d732c9b896692d857de51c75abff106033ed4541b891471635e54013743b6b42b65cb3dc1beb33bf9d4ad99c2c852432b3f967d6615');
INSERT INTO public.farm VALUES ('fcc03bdd066513c1', 4, 10, 7);
INSERT INTO public.holdings VALUES ('logs', '1', 5, 1798904827035991);
INSERT INTO public.holdings VALUES ('logs', '6', 285, 1798904827035990);
INSERT INTO public.holdings VALUES ('artifacts', '9ccbd3f1b19a1cdfd8d7c6ae48e9e822e2345f5be1a6187b19e41486c6941004', 5, 1798904827035989);
INSERT INTO public.holdings VALUES ('artifacts', '9i1x0p3jd45y6ciyj95yjy5g95aah92m', 86, 1798904827035988);
INSERT INTO public.holdings VALUES ('artifacts', 'dpny69k6r69hyg02v9qy9nqp1v334il6', 231, 1798904827035987);
INSERT INTO public.holdings VALUES ('artifacts', 'vyscgp9px0fp2xmv2jk5a5kxjlga0342', 321, 1798904827035986);
INSERT INTO public.holdings VALUES ('artifacts', 'vp4jgvlj4wkrin9gb3flmvjqwlf6r2sc', 231, 1798904827035985);
INSERT INTO public.holdings VALUES ('artifacts', 'hysh62idnj0hh9hc8srn0cc0cq3bjw37', 302, 1798904827035984);
INSERT INTO public.holdings VALUES ('artifacts', 'jyhlr1g9ryh3br80y4cq5amj90yqwr77', 103, 1798904827035983);
INSERT INTO public.holdings VALUES ('artifacts', 'p44kpsi66sv834djgv4lrff63zgx5z2d', 965, 1798904827035982);
INSERT INTO public.holdings VALUES ('artifacts', 'fvr1abfwh8lxm2arkqv15n258vq95hpy', 89, 1798904827035981);
INSERT INTO public.holdings VALUES ('artifacts', 'pjs80p4xc6nzzl2hwphl3q28dlbmavhj', 367, 1798904827035980);
INSERT INTO public.holdings VALUES ('artifacts', 'yncabnvb092mqyi3qaad9ailb3k3549a', 0, 1798904827035979);
INSERT INTO public.jobs VALUES (1, 1, 1, 'make', 'build', NULL, NULL, 'succeeded', 0, 1798904826046702, 1798904826160414, 1, 1, NULL, '{"outputs":[{"path":"out","digest":"9ccbd3f1b19a1cdfd8d7c6ae48e9e822e2345f5be1a6187b19e41486c6941004","bytes":5}]}', '[]', '{"name":"make","package":"make","requirements":{"ability":"commands","cores":1},"memory_bytes":0,"retries":0,"work":{"command":{"argv":["sh","-c","echo made > out; echo said"],"outputs":["out"]}}}');
INSERT INTO public.jobs VALUES (2, 1, 1, 'fail', 'build', NULL, NULL, 'failed', 0, 1798904826160414, 1798904826165394, 1, 1, 1, '{"failures":1,"failed_on":[1],"message":"exited with status 2","released_by":1}', '[1]', '{"name":"fail","package":"fail","requirements":{"ability":"commands","cores":1},"memory_bytes":0,"retries":0,"work":{"command":{"argv":["sh","-c","exit 2"]}}}');
INSERT INTO public.jobs VALUES (3, 1, 1, 'skip', 'build', NULL, NULL, 'skipped', 0, NULL, 1798904826165394, 0, NULL, NULL, '{"message":"it depends on fail (job 2), which failed"}', '[2]', '{"name":"skip","package":"skip","requirements":{"ability":"commands","cores":1},"memory_bytes":0,"retries":0,"work":{"command":{"argv":["sh","-c","true"]}}}');
INSERT INTO public.jobs VALUES (6, 3, 2, 'running', 'build', NULL, NULL, 'running', 0, 1798904826351871, NULL, 1, 1, NULL, '{}', '[]', '{"name":"running","package":"running","requirements":{"ability":"commands","cores":1},"memory_bytes":0,"retries":0,"work":{"command":{"argv":["sh","-c","sleep 100"]}}}');
INSERT INTO public.jobs VALUES (4, 2, 2, 'place', 'build', 'dpny69k6r69hyg02v9qy9nqp1v334il6-place.drv', 'x86_64-linux', 'succeeded', 0, 1798904826226730, 1798904826258319, 1, 1, NULL, '{"produced":{"outputs":{"/nix/store/9i1x0p3jd45y6ciyj95yjy5g95aah92m-place":128}},"indirect":true}', '[]', '{"name":"place","package":"place","requirements":{"ability":"builds","system":"x86_64-linux","cores":1},"memory_bytes":0,"timeout":36000.0,"retries":0,"work":{"derivation":{"derivation":"/nix/store/dpny69k6r69hyg02v9qy9nqp1v334il6-place.drv","outputs":{"out":"/nix/store/9i1x0p3jd45y6ciyj95yjy5g95aah92m-place"},"max_silence":7200.0}}}');
INSERT INTO public.jobs VALUES (5, 2, 2, 'hello', 'build', 'vyscgp9px0fp2xmv2jk5a5kxjlga0342-hello.drv', 'x86_64-linux', 'succeeded', 0, 1798904826258319, 1798904826273836, 1, 1, 4, '{"produced":{"outputs":{"/nix/store/jyhlr1g9ryh3br80y4cq5amj90yqwr77-hello":136}},"released_by":4}', '[4]', '{"name":"hello","package":"hello","requirements":{"ability":"builds","system":"x86_64-linux","cores":1},"memory_bytes":0,"timeout":36000.0,"retries":0,"work":{"derivation":{"derivation":"/nix/store/vyscgp9px0fp2xmv2jk5a5kxjlga0342-hello.drv","outputs":{"out":"/nix/store/jyhlr1g9ryh3br80y4cq5amj90yqwr77-hello"},"inputs":["/nix/store/9i1x0p3jd45y6ciyj95yjy5g95aah92m-place"],"max_silence":7200.0}}}');
INSERT INTO public.jobs VALUES (7, 3, 2, 'blocked', 'build', NULL, NULL, 'blocked', 0, NULL, NULL, 0, NULL, NULL, '{}', '[6]', '{"name":"blocked","package":"blocked","requirements":{"ability":"commands","cores":1},"memory_bytes":0,"retries":0,"work":{"command":{"argv":["sh","-c","true"]}}}');
INSERT INTO public.jobs VALUES (8, 3, 2, 'queued', 'build', NULL, NULL, 'queued', 0, 1798904826351871, NULL, 0, NULL, NULL, '{}', '[]', '{"name":"queued","package":"queued","requirements":{"ability":"commands","features":["gpu"],"cores":1},"memory_bytes":0,"retries":0,"work":{"command":{"argv":["sh","-c","true"]}}}');
INSERT INTO public.jobs VALUES (10, 4, 1, 'page', 'build', 'hysh62idnj0hh9hc8srn0cc0cq3bjw37-page.drv', 'x86_64-linux', 'succeeded', 0, 1798904826539694, 1798904826590527, 1, 1, NULL, '{"produced":{"outputs":{"/nix/store/fvr1abfwh8lxm2arkqv15n258vq95hpy-page":120}},"target_limits":[[4,{"timeout":600.0}]]}', '[]', '{"name":"page","package":"page","requirements":{"ability":"builds","system":"x86_64-linux","cores":1},"memory_bytes":0,"timeout":600.0,"retries":0,"work":{"derivation":{"derivation":"/nix/store/hysh62idnj0hh9hc8srn0cc0cq3bjw37-page.drv","outputs":{"out":"/nix/store/fvr1abfwh8lxm2arkqv15n258vq95hpy-page"},"inputs":["/nix/store/yncabnvb092mqyi3qaad9ailb3k3549a-font"],"max_silence":7200.0}}}');
INSERT INTO public.jobs VALUES (9, 4, 1, 'evaluate', 'evaluation', NULL, NULL, 'succeeded', 0, 1798904826358347, 1798904826542625, 1, 1, NULL, '{"produced":{"source":{"locked":"path:/nix/store/p44kpsi66sv834djgv4lrff63zgx5z2d-source?narHash=sha256-MZYQALnXMKGqdImwXc0hIv1wtydFVA8gdWEdumLTmCk%3D","paths":["/nix/store/p44kpsi66sv834djgv4lrff63zgx5z2d-source","/nix/store/pjs80p4xc6nzzl2hwphl3q28dlbmavhj-source"]}}}', '[]', '{"name":"evaluate","package":"ci","requirements":{"ability":"fetches","cores":1},"memory_bytes":0,"timeout":3600.0,"retries":0,"work":{"evaluation":{"fetch":{"flake":"path:/srv/flakes/site","allowed_paths":["/srv/flakes"]},"patterns":["checks.*"],"attribute_timeout":600.0,"evaluator_bytes":4294967296}}}');
INSERT INTO public.leader VALUES (2, NULL);
INSERT INTO public.lessons VALUES ('\x28b52ffd04483d2d002a54200e235067a2074dc1bacafe7fd1827f201dfc04fd5cafd019478414219199f94798cccc981adc00dd00d50032412cd7ea70e7cff908e2cc65291dc5f033898d1213c32796e1cea70905859709551e699ed907aee15f593e947b8bb17603ee3c2889217eb30fdc8988cf2cd7ba24e88c2f97f7812b2392300974f9a85db47b70bf59905970186479a5e44d7977d17027f2b3b0c865ee63c09d2f99449cfbc09d9f48e83e06ef23620280af617077772303ee4c3c9d09b320652c28cb3e70e71f220289ccb2eaa2e136ce527070485e2934cf141484c580b0c8b90fdc66a13191d0f9cbb532b86b1fb8ca33cb72834b99c4531a0b7446b90fdce914442913e6b2c3559664366f609f2fbdf70c32710af6819b68a2c1f271348f681684e5e3382af386d2624e4603bf5c6bcb48176a7829235de872adcabda176d645c34d3873d9e152c559907de0766b48f93e70277d04e214ec7380d037d8873741dc803b1133d2e57a1caf2c0565593e8e3f44a691b7530e31d5093dd63a357facd921328b947fc0124aa8b95e8a39774e31e7ce2d52fec101474924816205e60e50020e3962c9bd2dd55a6a29b547a264001c4814994403291da59d73ee9c73e79c4be928328906007c0d3e8e0af79500fb705dd461a8b32c3b5c8a7c81a5610a095259965df9e5863b654c35e3dacbbdeccd584abdec947b5a5e30e4543ff79ac3a5b16078a340e7d328976b3dba68e66e6549a843133a0b9c999e37c79477d1cc089e79620ab15638b3b79ef2e52a75d106dc49954f2c89e5a31dc12be58cbcb98b65c04dc4e6b0bcfe00a16ff00d6388df3005053affe0901c2c1f065caa3cf2cd3e70e7d3a44158aeb58b031a19e6eca024732609f7545aee25941a7ac85b7b69b99750121196abb7869423d49072b8133163178d9a72b6d242c467d04bef3db806e597934aef3db8b48974ee73b4bbe50c3984523b1b70a792142c2b0fb5d65a9bafe5cf2d4fa93b25e69aafe56c25d54a2d65304b2f31d6fedcf2a4125aaeb5ba955a7355fe1ae2ea9eea2e7a9173d9e14eca249ed2b80f3c9a2da65a53fe1a4269b553fe9af36e061ff59d86c235fc9cef1cdc4aadbbe8a74862f8865976b8054b817dd80d03ee34340bf24d0181c4862ed76307b0e452432b39628d357b6fb537d5451b70d1f2b1031a5afd56c11a3605970b404de04dd050a3e5e6ce926bc79c7b6829848a36e0fa3e70ff10a7b35ceb611cd591b3c6105b8eadd79dd84a6eb5e5ae3547ac31845643cfbd80d6a881253148291a11515090d2a4d001800211211a9ba40312401040107194633106e32863143284304288608c0413482444a392340781b07b8d8ed7a4522d8fb85a558aed802d9dbc464baced4eea9381587008c45802164673c66e3b5636f9f41c689861a7eb67391aafac79f7930ebe3c53bfc0af4ebd04c895089eb9d115ca692f198a57cd3f27d415064e8e40754c508050aaa243155b08709bbc6de105ec28bc17135140b760bae41b198dda49cbdaa7ec381abde4a43192551a6149e1689ed83ba34aa1f9131537e281292635bbee627bf3c2871f3cc454dac62901ff5b9fd7dfa1c1017a99803ebc1145f89af20ae9876ff0d845268e43ecd015f9d8bd14444e477b3e9072d73581f5d5e5e66c7150b095ca1d5a987d970c035ea559e178076c8277ea2a4bc4aea3cb27e76ecdd1d374a42f8d9e7a5cb07335a24a2e0e52a6b212b52a43293e59960ed91641f64cc85c4cccda00d66d46adb949a5e94671f074792582de810b9e6d4ddf74cc360ff51c0bf3d1e4fb86be3165e9036c8fb077f23307e95ebc69fdfedbfd8bcffb5bd95faed95f6336681328ea2a5b2f271d99d28f7680105be5ddad2a5a7c6f31f624f6128fa856d39ceb6ed0a5b947b9fc25608293d2573b57a87cd744facdb51d2004732d3f11e965c19d43b906f94dd8df48ceb2866b8d08a803a1598365ca3c6027e6f53c2bc28e05809929b9d5af3fe3f8a8939c2420e98a63bfbd51afff3daa60d61eb24a30559cfcbb90');
INSERT INTO public.paths VALUES ('dpny69k6r69hyg02v9qy9nqp1v334il6', '{"path":"/nix/store/dpny69k6r69hyg02v9qy9nqp1v334il6-place.drv","nar_hash":"6305c317be5c666467147aa3e3692b6ed0e4230fa891b65af08c6457bb60fe98","nar_bytes":376,"ca":"text:sha256:1mwj68yfd3xmvjkyzi00yppn3l7alv71q8cjxagikg6sdwb2vxlg"}', '25c06dd1fcfd7c5f2a6b92914e731ca5a19b68f00dcf9186f7a11c8787a5ae04', 231, '{"path":"/nix/store/dpny69k6r69hyg02v9qy9nqp1v334il6-place.drv","outputs":{"out":"/nix/store/9i1x0p3jd45y6ciyj95yjy5g95aah92m-place"},"system":"x86_64-linux","package":"place","allows_substitutes":true,"hash_modulo":"8ff62d166fdabc199fea92211ccea6ead061eff500c4efa7dcb58fe63c3292d7"}', '\x28b52ffd607800ed0600720e2e22306b9d0300839203fb267a74d1b55e57438119dc8e0d37edf805869830907a455353b66d9b9929d8a395d39cbe9429bb7ea306bf94c565408f5a7c39aab8a42402240189626340f69188f4b8bdde6d7247ff4c0a7c0be5fa8a820f4a12cc028350dd5105fbf5d7af6bd023890c9aa7b5a5692cd33197c6319f63e69260380e1e0515e235ca46494e4af5a072bda4a42f676dc38bab7098245c0925e7836383a8c6460bd8f63ea6748097016c23926d788f8b2da91ef4400d00129b8d9475fe2c3b180ed805acec30fa8d44c8070c040602038381811106d006', NULL, 0);
INSERT INTO public.paths VALUES ('vyscgp9px0fp2xmv2jk5a5kxjlga0342', '{"path":"/nix/store/vyscgp9px0fp2xmv2jk5a5kxjlga0342-hello.drv","nar_hash":"d39fd2c1d43a84e14948af211be6056133e6d8cc7b3ab9e517be03b5016b4e86","nar_bytes":504,"references":["/nix/store/dpny69k6r69hyg02v9qy9nqp1v334il6-place.drv"],"ca":"text:sha256:1lknzjx765yb9j6pz8anlpf5ik2aif14f5sv36va89p7jipim50f"}', '5e5196f9eeb406ecac0931ec63cebd0767b23d9cbfa66378625962a099ad6827', 321, '{"path":"/nix/store/vyscgp9px0fp2xmv2jk5a5kxjlga0342-hello.drv","outputs":{"out":"/nix/store/jyhlr1g9ryh3br80y4cq5amj90yqwr77-hello"},"inputs":{"/nix/store/dpny69k6r69hyg02v9qy9nqp1v334il6-place.drv":["out"]},"system":"x86_64-linux","package":"hello","allows_substitutes":true,"hash_modulo":"d49f9921466693705f3fe110f1eb99f26111d2fcd790840a21d5c38aa997a0f7"}', '\x28b52ffd60f800bd090016d441263067641e40933b6987005155f6cd28683760517b9ce148296915024c89ab0e880c0ca4093352370038003800d23131855dc756efe1ef5846b973dcd42a9e010e5cd89dd8a5641f348e368b266e83eeee5965ac0bda35417727c6d42a95381a5bbd8d108dad8ba26849655d982da819902853d8e0a6006cf2ad20e7fcf3dcdffd9db27652e370c006ac8c40698a8c25978c207042a119c328c196e615b22515165894ae504c14265050d64e010545e5f477390d77dee975dc9a38fc7dcb6eb5c6d20c68109bffe3fcf31ee75dc350c294d15646ddddddfdfa3dcfa7895df972f7ef9fbfcf295e77fff0846ccd12ee9c2f14008a3719208d91811193a5cc402957d964668124251100d36b10b275fe287b30dbb09fc3fc1eae068ce77e182cc0aed204c12311f201038181c0c06060608401b401', NULL, 0);
INSERT INTO public.paths VALUES ('9i1x0p3jd45y6ciyj95yjy5g95aah92m', '{"path":"/nix/store/9i1x0p3jd45y6ciyj95yjy5g95aah92m-place","nar_hash":"aa68c5d1cacffbfd27703c9b2dd87008393640946c7b31d0b706ad2a03e4ec3e","nar_bytes":128,"deriver":"/nix/store/dpny69k6r69hyg02v9qy9nqp1v334il6-place.drv"}', 'aee65b3ae4dc4645062fefec01f758ef03fc8cdbddc140cddb5283c9d394ee01', 86, NULL, '\x28b52ffd20806d0200a204101870653306225a166d06865f6cfeffffb52c5dbfd21f60760aff7fb2ba70149723db4e44fb72dfc31e566c242675e13fa1c01e8cac7e65e5e41a535c00f73602091400031821843016da', NULL, 0);
INSERT INTO public.paths VALUES ('jyhlr1g9ryh3br80y4cq5amj90yqwr77', '{"path":"/nix/store/jyhlr1g9ryh3br80y4cq5amj90yqwr77-hello","nar_hash":"ad9d48bc15c2f5a3aa03c32a8790d7afdf8386b775c2b5978cc22254b07d3795","nar_bytes":136,"deriver":"/nix/store/vyscgp9px0fp2xmv2jk5a5kxjlga0342-hello.drv"}', '13edc6f8f0461ea10acb91ea09a78e232389d7d7aad5bf56ee01da52007a6154', 103, NULL, '\x28b52ffd2088f502003205121a70c71a03013a24912e13a8b170f4c7550507b1efb41d2e3fb329ff3f33f234ad936ccf8bba4e742e012b8385b930aa8f3539422075e33f0587bd7899f81b9485c694266468f0240800c7601818080c040602038381811106d006', NULL, 0);
INSERT INTO public.paths VALUES ('p44kpsi66sv834djgv4lrff63zgx5z2d', '{"path":"/nix/store/p44kpsi66sv834djgv4lrff63zgx5z2d-source","nar_hash":"31961000b9d730a1aa7489b05dcd2122fd70b72745540f2075611dba62d39829","nar_bytes":2200,"ca":"fixed:r:sha256:0acqsdibl7b1flh0ym254yvp1z92476mvc49fjma2c6pp40115ii"}', '4fe19fe69a99115b1d80952a735e64ce63dd68b065d001eaa74df0cce84d3532', 965, NULL, '\x28b52ffd609807dd1d0006f39b3c50699b0e303333333333333333c94d29a9e12022effbb27fff2c7d12faf63a106d67c594a3962a6ab08ee2c035fbbda852f611b661b6400e0b00d00e8d009c007d00b425e720e724e730c935337598e4ea523cdd0607c2e171b24f5e33d3f73ccfe48ae1591a482fd1fbcac880824b2558547090615abd3a63cb78551cdf88f3519065f4de943599e8b894f1e9b52f4d5f7cac71edb93dd912a05128afcb520014cf878d38df62a0ac3270f6dc06d13694dbb234524d406badad66d3eda1399a436b0d32b11ad1b25038b111671b10876f68f5bf9685473c68780800e1f0646e2df4e21a4512b594bb3ac9497a3908ca3229af29b995152823d480f372508649aef6a599d141999b2e1619201534178459a30b120a148ec40917140f281185843240c1c0600ccb82810209e5624276e2802402adea246755d880c2e9202779545048209107e4511179449ce4b6e10248124140f148802041054472d4c62a521ca12b940e931c57333a68afaf729b7205fe73ad9e085cca6b9ef2ab68359cd017ff77b047d1b99af14de76a52fe5f5a8ae7a58cff77a6dfe9958e24394f032f87afd0faca5855f193638d1a4b5f3bbef742b93a35e1a119e105622c2c4fc98b339c2e05597e66e0d7021b51c2239c08e76d28b854c27fadfe8c5f5a77693fc3b43a54b712a9a52ef5adb5d65a7b1c3267f2fccef39e27fb64ab84d5278aa7e39bc538ee78dd4bc20bda0d9b9962126f7a33d3dfc19c199d09b5ce64abdccfb5fad1b94f5fcda633fe289a5ec9ad4ff64925d7f11eb711e78bb25dda98849bfe649bc560128f5a69b3984b198e57daad400333d30dbc8e74ad19a7efd2cede44d2eb4d97f492125628b460597aab078097a871a93366864446a4202948d21870021132a2ea1268e3c11e6410912445a5f5bbce01104b35ce692769d92a57ad3dc6e08d205d915e8f38f81b5bba136cd0486d310feb95f97dc9856927113d51642a081b42934da341bb6dddd73d88a3ac0d090821019d317462a140dfdee460e45e1877e061bf9d30ce9fefe715025a0251b97c4f1318d56f4d9c5342c9b63b50dd28383a12a4868de72fddc207041cdbf073d0c581e1421821713c19287f60ba5c7cd33d49c498adb0892da4ebb324d77a8aee06394bec9a12641315bbc01760043e764b3b8c8f82939a632f026981ef2ff4d540f025e042e491bfeb8a2deae19b0cefdbf0f053535f6d1d9ddc955331fff0b760de8c35bff6905326f227f72a0d54ef2b67ff5988330d7d5bf419619d997996ff8e3796de2866a6d5f905d96b634e0ed8bd4cb2e3dab55f20e754c6a2a821158c65065007', NULL, 0);
INSERT INTO public.paths VALUES ('pjs80p4xc6nzzl2hwphl3q28dlbmavhj', '{"path":"/nix/store/pjs80p4xc6nzzl2hwphl3q28dlbmavhj-source","nar_hash":"7b59d52390053a15e85d723e779e3f20ae153e2da8210e59fec9cbba94b5c0e8","nar_bytes":648,"ca":"fixed:r:sha256:1s60nnabmjy9zrchw8d85lz1bbi07yg7fgkjbpl1afh5j0ixanbv"}', 'd4fdc56765aebe1f49c446f7bf9078e1ba863a167c08e458221f31fb424db4ad', 367, NULL, '\x28b52ffd6088012d0b00b6d64424306d9c03c5a3acc54223a1683254f95d786a606060373952adeee1ac54d060f6e5eeb1033e003a00370011d4d1bbe488cddbfc188182fa448f8503cce38048e3c542f4699c72f32a0155015fb3858d51054a29b55045ab0095a00094520cc94e3487414d228dd54191e337581989b83d49034382e110c92f77dbb1227e7583eb70bb94707ead75a2c165de58f8dc1b0d35c8e21beb94bf7c21eadefbbc21f1e5b1036c1d76e9dcbea64bcf8e1ec21fde34b8f1cf619bcfe6d7e4f2e6d77c2928caa7af8827db240ff1e5f101f52b9da8707328f9e57099a705000ad3d7b4b0c0f8f28edebad60bed7597ae289f9a5f2321bc95e5731f0aed43a1357d25370aa84cd2c0701854959e1bc1ce2753c7d42d2224210033010077c0f11051abb68d208530ecc1ed10251782842a63feb59662b19173dc08b0216368da0e119c044e829389790100b09418902fc80e1cb304006e8a010606038181c0c06060608401b401', NULL, 0);
INSERT INTO public.paths VALUES ('vp4jgvlj4wkrin9gb3flmvjqwlf6r2sc', '{"path":"/nix/store/vp4jgvlj4wkrin9gb3flmvjqwlf6r2sc-font.drv","nar_hash":"3b6262ad5462fd78af70f019eeca1e85fc9f41630743d90c289a05a550baa5c6","nar_bytes":376,"ca":"text:sha256:1ql4n9g2q12n8g84780f4z5i3rzjxcpv3n7rqjfpgaym4fbmfwj6"}', 'ee51a9086bad6343ff2421fc2b1b70d24a70d07d4bef4f16708413d2c848b389', 231, '{"path":"/nix/store/vp4jgvlj4wkrin9gb3flmvjqwlf6r2sc-font.drv","outputs":{"out":"/nix/store/yncabnvb092mqyi3qaad9ailb3k3549a-font"},"system":"x86_64-linux","package":"font","allows_substitutes":true,"hash_modulo":"4672579723d5ab779dc4f9d8b12febf2e711cb270ea043d04356042c5eb284e2"}', '\x28b52ffd607800ed0600228e2d23306d9c030d345ac277938df990e8f0ae0b0318614774f4b1992dd0e2650410f6ea4801b66d9b3187bdb15356f24b99b2ebb7d1de97b2b80bc94dcf57a3cee7040d100684e1e24a0446d05e0f6df2461f49e5b947b99e9a9e939284c241b140bd5187fdfaebe7838ca431098505627924d798456b8ec5558e460273f03cded3a057291be1940ae59e72fd9ce057b3f6e1e23604c8f9763e0899c0b149d3c3460fd8f64654d3025e06b08d90ecc345506c09e59e0b020e00535b4061af41b2cefb6407b341f8afca60d1ef2142966074301018180c0c8c308036', NULL, 0);
INSERT INTO public.paths VALUES ('hysh62idnj0hh9hc8srn0cc0cq3bjw37', '{"path":"/nix/store/hysh62idnj0hh9hc8srn0cc0cq3bjw37-page.drv","nar_hash":"c84d0b79af4101b9b2bdff8f7b400a18db1e3b8ef0e3723887aa6d647bcfbc34","nar_bytes":480,"references":["/nix/store/vp4jgvlj4wkrin9gb3flmvjqwlf6r2sc-font.drv"],"ca":"text:sha256:0nim4r9mq8c3v6s7sn9fl85i9zprgvsfi1064i9473kwhipdl18w"}', 'a890b49d5c157e99c4318c27af82a9a5b0416d2f6059edb5a72af603e6f9f9db', 302, '{"path":"/nix/store/hysh62idnj0hh9hc8srn0cc0cq3bjw37-page.drv","outputs":{"out":"/nix/store/fvr1abfwh8lxm2arkqv15n258vq95hpy-page"},"inputs":{"/nix/store/vp4jgvlj4wkrin9gb3flmvjqwlf6r2sc-font.drv":["out"]},"system":"x86_64-linux","package":"page","allows_substitutes":true,"hash_modulo":"fc8a5e80956e811bfe43e27c6b68b09efdee28ca2dfaa8edf51d9e638c725843"}', '\x28b52ffd60e000250900c6523d223069cc03e082108a45da727b8bd213460423d29d5f6377b32dae0f880c866f7e6b0a32003500340018a2498ab4b7cdaa768e8b57d69830314ba3a515c4035c7f6652ac2cc0cc1cadcd72003b066066c311af9ca0fa8726291304d48c14283554d6c5c2a29857522cd6758e3fafdbbbbda3f4d6b15913d35c17c1249431dc6b513fa1b489981622f8867a2324d6ca06f052f810dd0cfb507b43f168c77bc2102a21d2de5a46e53c9683c201a1b53f8e3fef71bc6f4d18585a45078425f510cd854b7103ccccccfcf83dafa968b10d6be7cf5f7b47ea693b7f3526a6cc603bc70b0c04e39b8551160a9cf29bc4ffa5c8eda292e6201100bb6b10a775de117bb0d584ffc2fc198e00dae31ab1d00f413340f048847cc0406020303018181861006d', NULL, 0);
INSERT INTO public.paths VALUES ('yncabnvb092mqyi3qaad9ailb3k3549a', '{"path":"/nix/store/yncabnvb092mqyi3qaad9ailb3k3549a-font","nar_hash":"8c968bfdcdf76c26b105727c36b0b7dcc49253ef68472ba0c9b2a0ab225ee88d","nar_bytes":120,"deriver":"/nix/store/vp4jgvlj4wkrin9gb3flmvjqwlf6r2sc-font.drv","signatures":["fonts-1:e+8+AopJ6bykyvXG9N1DivYUSnZUW8SZH/WL++D3hIcDSvj5PdhMdGgRbVqd2pdV4WJwSZ7KpqPLqhHLuIqzCw=="]}', '', 0, NULL, NULL, '{"upstream":"http://127.0.0.1:33371","file":"nar/09xqpvvlvb2vzm76d5hk5lhriwnqynh34vd7giwfay6r73ll7b1q.nar.xz","compression":"xz"}', 0);
INSERT INTO public.paths VALUES ('fvr1abfwh8lxm2arkqv15n258vq95hpy', '{"path":"/nix/store/fvr1abfwh8lxm2arkqv15n258vq95hpy-page","nar_hash":"8c968bfdcdf76c26b105727c36b0b7dcc49253ef68472ba0c9b2a0ab225ee88d","nar_bytes":120,"deriver":"/nix/store/hysh62idnj0hh9hc8srn0cc0cq3bjw37-page.drv"}', '451666b311c3b220940ba2d35c15e90c1c09e45dcd45bcd651d1698a4cfe36ae', 89, NULL, '\x28b52ffd207885020042840e16904d63f0ad2c51e10a48daefeeaeb1cd7f0370f39f02ff3f5228a8d716dae66d3a6c625d0db49c3efcdf33edc1c7c09fa88b9061ba9484b911080053d8050c040602038181c1c0c008036803', NULL, 0);
INSERT INTO public.projects OVERRIDING SYSTEM VALUE VALUES (1, 'site');
INSERT INTO public.projects OVERRIDING SYSTEM VALUE VALUES (2, 'default');
INSERT INTO public.readers VALUES ('9ccbd3f1b19a1cdfd8d7c6ae48e9e822e2345f5be1a6187b19e41486c6941004', 'project 1', '');
INSERT INTO public.readers VALUES ('vyscgp9px0fp2xmv2jk5a5kxjlga0342', 'project 2', 'vyscgp9px0fp2xmv2jk5a5kxjlga0342');
INSERT INTO public.readers VALUES ('jyhlr1g9ryh3br80y4cq5amj90yqwr77', 'project 2', 'vyscgp9px0fp2xmv2jk5a5kxjlga0342');
INSERT INTO public.readers VALUES ('dpny69k6r69hyg02v9qy9nqp1v334il6', 'project 2', 'dpny69k6r69hyg02v9qy9nqp1v334il6');
INSERT INTO public.readers VALUES ('9i1x0p3jd45y6ciyj95yjy5g95aah92m', 'project 2', 'dpny69k6r69hyg02v9qy9nqp1v334il6');
INSERT INTO public.readers VALUES ('yncabnvb092mqyi3qaad9ailb3k3549a', 'everyone', '');
INSERT INTO public.readers VALUES ('hysh62idnj0hh9hc8srn0cc0cq3bjw37', 'project 1', 'hysh62idnj0hh9hc8srn0cc0cq3bjw37');
INSERT INTO public.readers VALUES ('fvr1abfwh8lxm2arkqv15n258vq95hpy', 'project 1', 'hysh62idnj0hh9hc8srn0cc0cq3bjw37');
INSERT INTO public.readers VALUES ('vp4jgvlj4wkrin9gb3flmvjqwlf6r2sc', 'project 1', 'vp4jgvlj4wkrin9gb3flmvjqwlf6r2sc');
INSERT INTO public.readers VALUES ('yncabnvb092mqyi3qaad9ailb3k3549a', 'project 1', 'vp4jgvlj4wkrin9gb3flmvjqwlf6r2sc');
INSERT INTO public.readers VALUES ('yncabnvb092mqyi3qaad9ailb3k3549a', 'project 1', 'yncabnvb092mqyi3qaad9ailb3k3549a');
INSERT INTO public.readers VALUES ('p44kpsi66sv834djgv4lrff63zgx5z2d', 'project 1', '');
INSERT INTO public.readers VALUES ('pjs80p4xc6nzzl2hwphl3q28dlbmavhj', 'project 1', '');
INSERT INTO public.reservations VALUES (1, 0, '{"id":1,"project":1,"project_name":"site","worker":null,"resource":["licence",1],"until":"2099-01-01T00:00:00.000000Z","ended":false}');
INSERT INTO public.rollups VALUES ('worker', 86400, 1798848000000000, 2, 1, '', 0, 0, 0, 0, 0.047105999999999995, 0.013513722999999998, 223336.19404799998, 2, 0, 0, 0, 0, 0, 0, 0, 0);
INSERT INTO public.rollups VALUES ('project', 60, 1798904820000000, 2, 0, '', 3, 0, 0, 0, 0.047105999999999995, 0.013513722999999998, 223336.19404799998, 2, 0, 0, 0, 0, 0, 0, 0, 0);
INSERT INTO public.rollups VALUES ('project', 900, 1798904700000000, 2, 0, '', 3, 0, 0, 0, 0.047105999999999995, 0.013513722999999998, 223336.19404799998, 2, 0, 0, 0, 0, 0, 0, 0, 0);
INSERT INTO public.rollups VALUES ('task', 86400, 1798848000000000, 1, 0, 'nightly', 0, 0, 0, 1, 0.012338, 0.001836804, 131576.512512, 1, 1, 0, 0, 0, 0, 0, 0, 0);
INSERT INTO public.rollups VALUES ('project', 60, 1798904820000000, 1, 0, '', 4, 0.129273, 0.106354, 1, 0.22452999999999998, 0.144809446, 7317426.233344, 3, 1, 0, 0, 0, 0, 0, 0, 0);
INSERT INTO public.rollups VALUES ('project', 900, 1798904700000000, 1, 0, '', 4, 0.129273, 0.106354, 1, 0.22452999999999998, 0.144809446, 7317426.233344, 3, 1, 0, 0, 0, 0, 0, 0, 0);
INSERT INTO public.rollups VALUES ('project', 7200, 1798898400000000, 1, 0, '', 4, 0.129273, 0.106354, 1, 0.22452999999999998, 0.144809446, 7317426.233344, 3, 1, 0, 0, 0, 0, 0, 0, 0);
INSERT INTO public.rollups VALUES ('project', 86400, 1798848000000000, 1, 0, '', 4, 0.129273, 0.106354, 1, 0.22452999999999998, 0.144809446, 7317426.233344, 3, 1, 0, 0, 0, 0, 0, 0, 0);
INSERT INTO public.rollups VALUES ('worker', 86400, 1798848000000000, 1, 1, '', 0, 0, 0, 1, 0.22452999999999998, 0.144809446, 7317426.233344, 3, 1, 0, 0, 0, 0, 0, 0, 0);
INSERT INTO public.rollups VALUES ('task', 86400, 1798848000000000, 1, 0, 'ci', 0, 0, 0, 0, 0.212192, 0.142972642, 7185849.720832, 2, 0, 0, 0, 0, 0, 0, 0, 0);
INSERT INTO public.rollups VALUES ('project', 7200, 1798898400000000, 2, 0, '', 3, 0, 0, 0, 0.047105999999999995, 0.013513722999999998, 223336.19404799998, 2, 0, 0, 0, 0, 0, 0, 0, 0);
INSERT INTO public.rollups VALUES ('project', 86400, 1798848000000000, 2, 0, '', 3, 0, 0, 0, 0.047105999999999995, 0.013513722999999998, 223336.19404799998, 2, 0, 0, 0, 0, 0, 0, 0, 0);
INSERT INTO public.runs VALUES (1, 1, 'nightly', 'admin', 1798904826046702, '{"build_request":false,"attached":false,"fail_fast":false,"timeout":null,"max_silence":null}', 0, 0, 'failed', 0, 0, 0, '{"sponsor":{"token":1},"by_superuser":true}', 1798904826165394, '{"blocked":0,"queued":0,"running":0,"succeeded":1,"failed":1,"skipped":1,"cancelled":0}', '27453efedd82f9039e7f03a0141a464b6e023a13b7f3f2f8f636695ef09a227c', 'ea5c7ec3ae60eebab0bc1fed870d8cd05a47dbc2e94dff6d65908fc965e9b811', NULL, NULL, '{}', NULL, 0, 0, NULL, NULL, 0, NULL);
INSERT INTO public.runs VALUES (4, 1, 'ci', 'admin', 1798904826358347, '{"build_request":false,"attached":false,"fail_fast":false,"timeout":null,"max_silence":null}', 1, 0, 'succeeded', 0, 0, 0, '{"sponsor":{"token":1}}', 1798904826590527, '{"blocked":0,"queued":0,"running":0,"succeeded":2,"failed":0,"skipped":0,"cancelled":0}', 'e240857ec49c2362bc0f756807b14c8cd0e262fe14eb4a99c5892f3df2b4ece2', '1e304e690ff8daa8342202b14059b56c45943d0178aa6cc65013c6942ab7cb7f', NULL, '', '{"on_default":true}', '360f50510c63fa6d04bded993f30540dc87fb7bc27b9077b6ef3e5dff32c5edd', 0, 0, NULL, NULL, 0, NULL);
INSERT INTO public.runs VALUES (2, 2, NULL, 'admin', 1798904826226730, '{"build_request":true,"attached":true,"fail_fast":true,"timeout":null,"max_silence":null}', 0, 0, 'succeeded', 0, 0, 0, '{"sponsor":{"token":1},"by_superuser":true}', 1798904826273836, '{"blocked":0,"queued":0,"running":0,"succeeded":2,"failed":0,"skipped":0,"cancelled":0}', '56dde8537a3731640d37334059d6268cbd14e008d1e0085190445f0ca71534b4', '0f032c1abdb7765bb483c1c07bc22bac21dbe88511a4ffd0f8eed7a9030fed7e', NULL, NULL, '{}', NULL, 0, 1, NULL, NULL, 0, NULL);
INSERT INTO public.runs VALUES (3, 2, NULL, 'admin', 1798904826351871, '{"build_request":false,"attached":false,"fail_fast":false,"timeout":null,"max_silence":null}', 0, 0, 'running', 0, 0, 0, '{"sponsor":{"token":1},"by_superuser":true}', NULL, '{"blocked":1,"queued":1,"running":1,"succeeded":0,"failed":0,"skipped":0,"cancelled":0}', 'f5e6dd1c2ab339a7f90c417e44e42d3c4312c6f376a3d6eb97c10c68d98d9a5a', 'e0dad5341b03706626b5b65f1e21cb242e5f1170e79c95d5125c1c2c778b15ba', NULL, NULL, '{}', NULL, 0, 0, NULL, NULL, 0, NULL);
INSERT INTO public.settings VALUES ('effort.budget', '0.5');
INSERT INTO public.settings VALUES ('resources.licence', '2');
INSERT INTO public.targets OVERRIDING SYSTEM VALUE VALUES (1, 2, 'hello', '"/nix/store/vyscgp9px0fp2xmv2jk5a5kxjlga0342-hello.drv"', '{"out":"/nix/store/jyhlr1g9ryh3br80y4cq5amj90yqwr77-hello"}', 5, NULL);
INSERT INTO public.targets OVERRIDING SYSTEM VALUE VALUES (2, 4, 'checks.mac', 'null', '{}', NULL, 'it is for aarch64-darwin, and the task is for i686-linux, x86_64-linux, x86_64-v1-linux, x86_64-v2-linux, x86_64-v3-linux');
INSERT INTO public.targets OVERRIDING SYSTEM VALUE VALUES (3, 4, 'checks.page', '"/nix/store/hysh62idnj0hh9hc8srn0cc0cq3bjw37-page.drv"', '{"out":"/nix/store/fvr1abfwh8lxm2arkqv15n258vq95hpy-page"}', 10, NULL);
INSERT INTO public.tokens OVERRIDING SYSTEM VALUE VALUES (1, 'f7cab7310f085c73ef2a80a0197d5cd562156e99efa21ea608938dbffb2a92df', 'admin', 'superuser', '[]', 1, 1798904826022747, NULL);
INSERT INTO public.tokens OVERRIDING SYSTEM VALUE VALUES (2, 'f72b6ac8e80dab333769e5c687156ca4123c9a321c9aef030d28e34893722672', 'worker', 'worker', '[]', 0, 1798904826027076, NULL);
INSERT INTO public.tokens OVERRIDING SYSTEM VALUE VALUES (3, '44d5d5a570cdbc0ee5364bc86557cc36c61135ed4734a47ab7b8b3cb12f67479', 'dashboard', 'viewer', '[]', 0, 1798904826332419, 4952504826332419);
INSERT INTO public.users OVERRIDING SYSTEM VALUE VALUES (1, 'ann', 'member', '["site"]', 1798904826312215, 1798904826312215, '$argon2id$v=19$m=19456,t=2,p=1$Qc975+lNWtjI6/0VmMRR/A$3F8tPKV0OIG8xGcgNB2xiDy0VmWQXQgYdyOX8Rf1qdU', NULL);
INSERT INTO public.workers VALUES (1, 'old', '{"name":"old","ledger":"32c6457e419403f1206dd822c3651e48","version":"0.1.0","slots":2,"systems":["x86_64-linux","i686-linux","x86_64-v1-linux","x86_64-v2-linux","x86_64-v3-linux"],"features":["benchmark","big-parallel","kvm","nixos-test"],"mandatory_features":[],"runs_commands":true,"nix":"2.8.0","can_fetch":true,"cpu_score":980.0}', 8589934592, 1798904826153056, '{"admission":"active","note":null,"projects":{},"resources":{},"doubts":[],"last_grant":[1,1],"process":[1,3746290588]}');
INSERT INTO public.workers VALUES (2, 'relay', '{"name":"relay","ledger":"0377a711ed37bbf497bce39b91598007","version":"0.1.0","slots":1,"systems":["x86_64-linux","i686-linux"],"features":["benchmark","big-parallel","kvm","nixos-test"],"mandatory_features":[],"runs_commands":false,"nix":"2.8.0","can_fetch":false,"is_relay":true,"cpu_score":null}', 25273532416, 1798904829604253, '{"admission":"active","note":null,"projects":{},"resources":{},"doubts":[],"last_grant":[0,0],"process":[1,2321269530]}');
SELECT pg_catalog.setval('public.audit_id_seq', 14, true);
SELECT pg_catalog.setval('public.credentials_id_seq', 2, true);
SELECT pg_catalog.setval('public.notices_id_seq', 1, false);
SELECT pg_catalog.setval('public.projects_id_seq', 2, true);
SELECT pg_catalog.setval('public.targets_id_seq', 3, true);
SELECT pg_catalog.setval('public.tokens_id_seq', 3, true);
SELECT pg_catalog.setval('public.users_id_seq', 1, true);
ALTER TABLE ONLY public._sqlx_migrations
    ADD CONSTRAINT _sqlx_migrations_pkey PRIMARY KEY (version);
ALTER TABLE ONLY public.attempts
    ADD CONSTRAINT attempts_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.audit
    ADD CONSTRAINT audit_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.credentials
    ADD CONSTRAINT credentials_hash_key UNIQUE (hash);
ALTER TABLE ONLY public.credentials
    ADD CONSTRAINT credentials_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.cut_logs
    ADD CONSTRAINT cut_logs_pkey PRIMARY KEY (attempt);
ALTER TABLE ONLY public.decisions
    ADD CONSTRAINT decisions_pkey PRIMARY KEY (first_attempt);
ALTER TABLE ONLY public.holdings
    ADD CONSTRAINT holdings_pkey PRIMARY KEY (shelf, name);
ALTER TABLE ONLY public.jobs
    ADD CONSTRAINT jobs_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.lost_paths
    ADD CONSTRAINT lost_paths_pkey PRIMARY KEY (hash);
ALTER TABLE ONLY public.notices
    ADD CONSTRAINT notices_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.passes
    ADD CONSTRAINT passes_pkey PRIMARY KEY (hash);
ALTER TABLE ONLY public.past_jobs
    ADD CONSTRAINT past_jobs_pkey PRIMARY KEY (run, job);
ALTER TABLE ONLY public.paths
    ADD CONSTRAINT paths_pkey PRIMARY KEY (hash);
ALTER TABLE ONLY public.projects
    ADD CONSTRAINT projects_name_key UNIQUE (name);
ALTER TABLE ONLY public.projects
    ADD CONSTRAINT projects_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.readers
    ADD CONSTRAINT readers_pkey PRIMARY KEY (name, reader, given_by);
ALTER TABLE ONLY public.refs
    ADD CONSTRAINT refs_pkey PRIMARY KEY (project, task, name);
ALTER TABLE ONLY public.reservations
    ADD CONSTRAINT reservations_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.rollups
    ADD CONSTRAINT rollups_pkey PRIMARY KEY (per, step_secs, start, project, worker, task);
ALTER TABLE ONLY public.runs
    ADD CONSTRAINT runs_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.settings
    ADD CONSTRAINT settings_pkey PRIMARY KEY (name);
ALTER TABLE ONLY public.shared_jobs
    ADD CONSTRAINT shared_jobs_pkey PRIMARY KEY (run, job);
ALTER TABLE ONLY public.targets
    ADD CONSTRAINT targets_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.targets
    ADD CONSTRAINT targets_run_attribute_key UNIQUE (run, attribute);
ALTER TABLE ONLY public.tokens
    ADD CONSTRAINT tokens_hash_key UNIQUE (hash);
ALTER TABLE ONLY public.tokens
    ADD CONSTRAINT tokens_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.users
    ADD CONSTRAINT users_name_key UNIQUE (name);
ALTER TABLE ONLY public.users
    ADD CONSTRAINT users_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.workers
    ADD CONSTRAINT workers_pkey PRIMARY KEY (id);
CREATE UNIQUE INDEX attempts_by_job ON public.attempts USING btree (job, number);
CREATE INDEX attempts_by_worker ON public.attempts USING btree (worker, ((id + 0)));
CREATE INDEX audit_by_action ON public.audit USING btree (action, id);
CREATE INDEX audit_by_actor ON public.audit USING btree (lower(actor), id);
CREATE INDEX audit_by_subject ON public.audit USING btree (lower(subject), id);
CREATE UNIQUE INDEX credentials_in_force ON public.credentials USING btree (worker) WHERE (removed = 0);
CREATE INDEX decisions_by_time ON public.decisions USING btree (made_at);
CREATE INDEX holdings_by_use ON public.holdings USING btree (shelf, used_at, bytes);
CREATE INDEX jobs_by_derivation ON public.jobs USING btree (derivation, id) WHERE (derivation IS NOT NULL);
CREATE INDEX jobs_by_run ON public.jobs USING btree (run, id);
CREATE INDEX jobs_by_state ON public.jobs USING btree (state, project, ((id + 0)));
CREATE INDEX jobs_evaluating ON public.jobs USING btree (run, attempts, state) WHERE (kind = 'evaluation'::text);
CREATE INDEX notices_by_time ON public.notices USING btree (channel, due_at);
CREATE INDEX passes_by_expiry ON public.passes USING btree (expires_at);
CREATE INDEX passes_by_holder ON public.passes USING btree (holder);
CREATE INDEX paths_wanted ON public.paths USING btree (hash) WHERE (wanted = 1);
CREATE INDEX readers_by_giver ON public.readers USING btree (given_by) WHERE (given_by <> ''::text);
CREATE INDEX runs_by_commit ON public.runs USING btree (revision) WHERE (forge IS NOT NULL);
CREATE INDEX runs_by_line ON public.runs USING btree (project, task, line, id) WHERE (line IS NOT NULL);
CREATE INDEX runs_by_request ON public.runs USING btree (request_key) WHERE (request_key IS NOT NULL);
CREATE INDEX runs_by_state ON public.runs USING btree (state, project, ((id + 0)));
CREATE INDEX runs_hidden ON public.runs USING btree (id) WHERE (hidden = 1);
CREATE INDEX runs_triggered ON public.runs USING btree (project, task, id) WHERE (triggered = 1);
CREATE INDEX runs_unreported ON public.runs USING btree (forge, id) WHERE (unreported > 0);
CREATE INDEX shared_jobs_by_job ON public.shared_jobs USING btree (job);
CREATE INDEX shared_jobs_by_project ON public.shared_jobs USING btree (project, job);
CREATE INDEX targets_by_run ON public.targets USING btree (run, id);
CREATE UNIQUE INDEX users_by_subject ON public.users USING btree (subject) WHERE (subject IS NOT NULL);
