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
INSERT INTO public._sqlx_migrations VALUES (1, '0001_initial', '2027-01-02 13:58:09.132709+00', true, '\x5b6c220561c690ab51bf82a6b7fd9c2e3f53e917d8f01599d53175317d1e3d14c7f39dd24e76a4031a8add208df2926e', 266450113);
INSERT INTO public._sqlx_migrations VALUES (2, '0002_targets_left_out', '2027-01-02 13:58:09.402786+00', true, '\x90d4ee9ebd90030b3a243565813586fd090c7041bb5eff4b36b16482c35a7fd7bf9bc6f58addb006af9b9289d33d8aa4', 3962680);
INSERT INTO public._sqlx_migrations VALUES (3, '0003_upstream_paths', '2027-01-02 13:58:09.410836+00', true, '\xfe3feac59ddd6b552e0c8ad3ab5a83885eb64d8d6b3425a524488301324bbe2515e4d46678c0887e581468f79b801ef7', 8099111);
INSERT INTO public._sqlx_migrations VALUES (4, '0004_request_keys', '2027-01-02 13:58:09.422978+00', true, '\xd9e91f432e852a8f5b28548744675786f797a2a7649dfeb4c230509b54461114828ff31a79bf15840682ca114f51802b', 11856553);
INSERT INTO public._sqlx_migrations VALUES (5, '0005_readers', '2027-01-02 13:58:09.438857+00', true, '\xe6f239b3a95975686e8a6409d31fdf8dad9f1450cdc9d8394cb6c2deb1a19a7bfe269a0bcbe884ec1ac82db76794f98b', 72142754);
INSERT INTO public._sqlx_migrations VALUES (6, '0006_superusers_runs', '2027-01-02 13:58:09.512156+00', true, '\x99f49d9f353c8829af7d042e4d04d2f2b4d23e9828414e9185b128ac8f31a2c93dc04db5c375b86fb4f6e59dc4000d86', 7008113);
INSERT INTO public._sqlx_migrations VALUES (7, '0007_losses', '2027-01-02 13:58:09.522846+00', true, '\x393d302fe92f78efa2179c2a04dd6fb740614abaf2e14a70f272244ff14fd44347c3820b596b4a2e788e4ed84ae815d2', 24104263);
INSERT INTO public._sqlx_migrations VALUES (8, '0008_target_limits', '2027-01-02 13:58:09.548094+00', true, '\xa416a36e3a6c76ff37edc4a9d86d78ba96956df4a413339355973bf635bf1d0ba7722fef1e52d13da384c4af85ea8680', 2653144);
INSERT INTO public._sqlx_migrations VALUES (9, '0009_runs_as_they_ended', '2027-01-02 13:58:09.554757+00', true, '\x6cca8d7405a5e05b724f38e524db1af94a1f6557636b0504b9cf1260ee097f6912bf97de137082d59d9eaaa007046667', 32231677);
INSERT INTO public._sqlx_migrations VALUES (10, '0010_refs', '2027-01-02 13:58:09.588409+00', true, '\x75cfbca62bd2c1ccf273a77c3203b5b5825b264c48baf898b9d474e6d21570ff20608512b1c1fc1298b48cc634976e8d', 20655154);
INSERT INTO public.attempts VALUES (1, 1, 1, 1, 1798898289950267, 0, 1798898289987423, 'succeeded', '{"project":1,"kind":"build","history":"1/make","cores":1,"predicted_bytes":0,"predicted_secs":0.0,"is_guess":true,"waited_secs":0.159197,"missing_bytes":0,"missing_paths":0,"cpu_score":854.0}', '{"at":"2027-01-02T13:58:09.987423Z","outcome":"succeeded","exit_code":0,"measured":{"prefetch":{"bytes":0,"paths":0,"offset_secs":0.000663456,"secs":0.004272145},"build_secs":0.004560608,"cpu_secs":0.001403288,"peak_bytes":17801216,"disk":{"bytes":5,"paths":1,"offset_secs":0.012843846,"secs":0.000570606}},"output_bytes":5,"outputs":1,"neighbours":0.0}');
INSERT INTO public.attempts VALUES (2, 2, 1, 1, 1798898289987423, 0, 1798898290017501, 'failed', '{"project":1,"kind":"build","history":"1/fail","cores":1,"predicted_bytes":17801216,"predicted_secs":0.004560608,"is_guess":true,"waited_secs":0.0,"missing_bytes":0,"missing_paths":0,"cpu_score":854.0}', '{"at":"2027-01-02T13:58:10.017501Z","outcome":"failed","message":"exited with status 2","exit_code":2,"measured":{"prefetch":{"bytes":0,"paths":0,"offset_secs":0.000473812,"secs":0.001727764},"build_secs":0.008749848,"cpu_secs":0.0013644680000000002,"peak_bytes":17784832},"output_bytes":0,"outputs":0,"neighbours":0.0}');
INSERT INTO public.attempts VALUES (3, 4, 1, 1, 1798898290238748, 0, 1798898290365890, 'succeeded', '{"project":2,"kind":"build","history":"nix/place\tx86_64-linux","cores":1,"predicted_bytes":17793024,"predicted_secs":0.004560608,"is_guess":true,"waited_secs":0.0,"missing_bytes":0,"missing_paths":0,"cpu_score":854.0,"limits":{"timeout":36000.0,"max_silence":7200.0}}', '{"at":"2027-01-02T13:58:10.365890Z","outcome":"succeeded","measured":{"prefetch":{"bytes":0,"paths":0,"offset_secs":0.000171447,"secs":0.034491631},"build_secs":0.05656935,"cpu_secs":0.009411713999999998,"peak_bytes":4575232,"build_cores":2},"output_bytes":128,"outputs":1,"neighbours":0.0}');
INSERT INTO public.attempts VALUES (4, 5, 1, 1, 1798898290365890, 0, 1798898290455632, 'succeeded', '{"project":2,"kind":"build","history":"nix/hello\tx86_64-linux","cores":1,"predicted_bytes":13387093,"predicted_secs":0.030564979,"is_guess":true,"waited_secs":0.0,"missing_bytes":0,"missing_paths":0,"cpu_score":854.0,"limits":{"timeout":36000.0,"max_silence":7200.0}}', '{"at":"2027-01-02T13:58:10.455632Z","outcome":"succeeded","measured":{"prefetch":{"bytes":0,"paths":0,"offset_secs":0.000141954,"secs":0.008487904},"build_secs":0.059100411,"cpu_secs":0.009296100999999998,"peak_bytes":4800512,"build_cores":2},"output_bytes":136,"outputs":1,"neighbours":0.0}');
INSERT INTO public.attempts VALUES (6, 9, 1, 1, 1798898290753226, 0, 1798898291200682, 'succeeded', '{"project":1,"kind":"evaluation","history":"1/ci","cores":1,"predicted_bytes":0,"predicted_secs":0.0,"is_guess":true,"waited_secs":0.0,"missing_bytes":null,"missing_paths":null,"cpu_score":854.0,"limits":{"timeout":3600.0}}', '{"at":"2027-01-02T13:58:11.200682Z","outcome":"succeeded","measured":{"fetch_secs":0.170513752,"build_secs":0.105174904,"cpu_secs":0.148140263,"peak_bytes":38391808,"upload":{"bytes":2848,"paths":2,"offset_secs":0.214810825,"secs":0.005420189}},"output_bytes":0,"outputs":0,"neighbours":2.220446049250313e-16}');
INSERT INTO public.attempts VALUES (5, 6, 1, 1, 1798898290724177, 516096, NULL, NULL, '{"project":2,"kind":"build","history":"2/running","cores":1,"predicted_bytes":11240448,"predicted_secs":0.05656935,"is_guess":true,"waited_secs":0.0,"missing_bytes":0,"missing_paths":0,"cpu_score":854.0}', NULL);
INSERT INTO public.attempts VALUES (7, 10, 1, 1, 1798898291251392, 0, 1798898291355117, 'succeeded', '{"project":1,"kind":"build","history":"nix/page\tx86_64-linux","cores":1,"predicted_bytes":11240448,"predicted_secs":0.238832924,"is_guess":true,"waited_secs":0.091608,"missing_bytes":120,"missing_paths":1,"cpu_score":854.0,"limits":{"timeout":600.0,"max_silence":7200.0}}', '{"at":"2027-01-02T13:58:11.355117Z","outcome":"succeeded","measured":{"prefetch":{"bytes":120,"paths":1,"offset_secs":0.000222183,"secs":0.030185094},"build_secs":0.054042526,"cpu_secs":0.008958422,"peak_bytes":4648960,"build_cores":1},"output_bytes":120,"outputs":1,"neighbours":0.9999999999999991}');
INSERT INTO public.audit OVERRIDING SYSTEM VALUE VALUES (1, 1798898289681807, 'tally', NULL, 'create_token', 'token 1', 'admin: superuser');
INSERT INTO public.audit OVERRIDING SYSTEM VALUE VALUES (2, 1798898289702716, 'tally', NULL, 'create_token', 'token 2', 'worker: worker');
INSERT INTO public.audit OVERRIDING SYSTEM VALUE VALUES (3, 1798898289791250, 'admin', '{"token":1}', 'submit', 'run 1', 'in site');
INSERT INTO public.audit OVERRIDING SYSTEM VALUE VALUES (4, 1798898289941675, 'worker', '{"token":2}', 'enrol_worker', 'worker old', 'ledger ffdaa96460a5d0bbd98f2b1cc557f538');
INSERT INTO public.audit OVERRIDING SYSTEM VALUE VALUES (5, 1798898290238972, 'admin', '{"token":1}', 'submit', 'run 2', 'in default');
INSERT INTO public.audit OVERRIDING SYSTEM VALUE VALUES (6, 1798898290552103, 'admin', '{"token":1}', 'create_user', 'user ann', 'member of site');
INSERT INTO public.audit OVERRIDING SYSTEM VALUE VALUES (7, 1798898290570425, 'admin', '{"token":1}', 'create_token', 'token 3', 'dashboard: viewer');
INSERT INTO public.audit OVERRIDING SYSTEM VALUE VALUES (8, 1798898290597650, 'admin', '{"token":1}', 'set_config', 'setting effort.budget', 'set, from 0.2 to 0.5');
INSERT INTO public.audit OVERRIDING SYSTEM VALUE VALUES (9, 1798898290664268, 'admin', '{"token":1}', 'set_resource', 'resource licence', 'set, from nothing to 2');
INSERT INTO public.audit OVERRIDING SYSTEM VALUE VALUES (10, 1798898290686682, 'admin', '{"token":1}', 'reserve', 'reservation 1', '1 of licence for site until 2099-01-01T00:00:00.000000Z');
INSERT INTO public.audit OVERRIDING SYSTEM VALUE VALUES (11, 1798898290724373, 'admin', '{"token":1}', 'submit', 'run 3', 'in default');
INSERT INTO public.audit OVERRIDING SYSTEM VALUE VALUES (12, 1798898290753329, 'admin', '{"token":1}', 'start_task', 'run 4', 'site/ci');
INSERT INTO public.audit OVERRIDING SYSTEM VALUE VALUES (13, 1798898291392872, 'admin', '{"token":1}', 'pin', 'run 2', '');
INSERT INTO public.credentials OVERRIDING SYSTEM VALUE VALUES (1, 'aa426ed887fb367453864e4866ee5ea9b8e5611913d05f31e012858b2fa47268', 'old', 'ffdaa96460a5d0bbd98f2b1cc557f538', 0);
INSERT INTO public.decisions VALUES (1, 1, 1798898289950267, '\x28b52ffd608f02650f00f6605f23306d9c033500fb62b749463bed21bf8b1ed6dcb613302a7a0c746fd7f0072332824be1540053005500d3c1462fc1d9d6e8350f9c6ae79dfaf017b32009c6144a3bd496fdf59dfad080757392bcf3ed11ee41297ddd81f2ed73a1291f5f5f582812b630098635c6d21424216101080b58242c797beb17d2de52b4dd7a2a5fcb501ded2d2df4c59a33bfaa86f37644a38174a5afc6816f6a9ca19d21a70d08d5f15551eddc532576cba7daf7ab8af2b5cea915217a05731d1c7526283cae976021e6f653859dd2f11eb034e8a70a5f6c610c6361341153461b755c375762098185d1de4c92fbda6976fbe37a1d4d5477aa5220d2f49528eddc1272e3a884f1219d66a1f3be9076a6dad7456d8e8f6a6ff9b0a491bf5813d771def3d5c0d02e4d0dcf8d719a010055d5503d02f6e3f0e2db21d6eec76f6fb70f723a28e454fafa421ab5636123a02c0a2559280a23592c120c49e2d3c73dad1273888ff9455f0b06d97efaf87abb131fe4bc530ceddc900f5fd5461a77a72361160185092b2020824889f50409c59f65160aac4e8a585d64cda02afb8a473248031c96b9dfa6b8d65572cc889892b146812030c16b64964d356624b7d9b70d35d788dccb92797d850a3a2ff62c889820dbcd84735c993360618e0be411bf7238b94559ba4984c4984e06f93606954129');
INSERT INTO public.decisions VALUES (2, 2, 1798898289987423, '\x28b52ffd6021030d110096a26424206baa0e68300fc903178c132762847a1f34de8181068834d41e8a0c5cad15c08000470359005b005900ade12670ac0c7882080ff74eb0abc02df7ca74a37ab634cdd1340bc23d6ecf3e3bd3656c003f5acdcaf4ee8d07e3a4cefec47977ca129d8cb32b201245c13447d31cb338048290b400a405289296dcbdf72c716f6ae2eebd15675ce342ee4db174964012a4310ac43df4ec6278e56e2c1c69993a7316dcabf47611e34267d71361b568bad419d3122db128ad3eaeb7dcf9ec9213f6d2aaf760820494a12a97222444af79801f2837dc04a6f35536a8b3e0ac1d01675cd1768f5e33e4c87db72e472e7ca25eaa41c25ae1a4689066418ee61a2ec391cbd35902a1aab304e15e7bc6ea3c3ba364ccc7e1f8c033c4bd5aeefce47695d072ef19556a653d6b8ee4e781d119c3823b553995b294150d00d7c570bd113b6a80f2ee52dd86f5eefdd861d28695de52678f702188a39358104ac22849922cc87234059170a3777676f74742e981b716dceb623a9c5d3cad64a650d22c0aa2699885711a744e2df951a6daa12c8cbb53512f37202082e9c8dd01b611128a7f05591413c00b9114749715d9202450d8c045d1609029bce6aa8d65449092a1461809f0eaea4bc5d4c7d4a1db9fb44f86124532c0cd60cb1cd020a3d9883b40ce05e389e9f25166f84aae91dc533ff33e0bd5555ecc2cf4fc842357280e157cefd4a70837be822340c51c2dc845fccae1448b72e9311192836f1b31286e4901');
INSERT INTO public.decisions VALUES (3, 3, 1798898290238748, '\x28b52ffd604a03d51100b6246a24106daa0ea62af6021d5c64eecfe50935a272071359cf004544be1fdd1c2811010002601a5e0060005e0004674dd11a2e82e2ced12a600a1e44dc4bc1ae017fb857a63bd533e67914cfc32cee717bf6d999ae6313fca8352bd3bb473c186775f628cebb536ed0e9387b82b3348e92281ae21cc629c841d212484b34494beede7ba6b8774571f7fe11950555ca525af48c6b5cc9bd2b6e9c2d49539ea6415c44cfae8557ee0806d458aece2005f7da78cb8871a5b32b8ad06234ddeacc698bb66096561fd73fdcf9ec9213f652abd780820394a52a971e204caf59801f28375c04a6f3552e680da933921fe5aa2916c67187acea9db145db7d7acd1224f7fd7141726134f5560c12d60a29c67998a7698ae61aae0392cbd4d902a9acb34471af3d6385a29d513a6604718ce019e25e1feefce47695f0e1de73aad5ca7ad620c95104a7b30505f700d7b5701dc29230269605b47020ee4e71d7887af68ed64a1cddbd1f374ccab08db7d5d9f96dac248ed0a2300b256914c5499aa62189843bbdb3ae6c393085d8dd23091b678b7b04ff5070af8cd9707631b592994ac9c32ccaf3388c0345d04975392020420221b93bd55117191c7a00492358e82e36b69544a0b0010b08a034e1bb816b90313e2ecb424a861a61450058575f544c65cc1d727b54fb665cc20803fc0cb8cc410d319a8db883ca5c409e182f23e586afc8358afbeb324ff4a1bac68b95855e9d70708592a102efb5b253101a77ed085091570b72d18337b40954354c3ec0a1a7da4863be6e9250059502');
INSERT INTO public.decisions VALUES (4, 4, 1798898290365890, '\x28b52ffd605403f51100d6a46a24106daa0ec0750c3202b8c8dc9feb2d0983ef3613d9cf00c5ccb028ba395022020004c0345f0061005f0093e0ac295ac34548dc3956053cc103887b27d835e0967b65ba523d731847e1388be21eb7679f9de93e36c10fad66657af78807c6499d1d8af3ee941d743ece9ed09c66611245435cb3b8043958b404d2128c455bdcbdf74c716f6ae2eebd15ee54f52a65292b7ac6356ee4de143bce12a7319a24411c44cfae8557ee88c6732c53674fc1bd3a9e6dc4b8d1d9054558359a2e75e6301c85595a521faeb7dcf9ec9213f6d2aad760820394a32a971e20484fb3003f506eb8084ce753b9a035a406534b7e28534da12c8dfbaba8e78c2bdaeed2d31c3db9cfadebc98590d44b3148582b9c18ccc2b464698ae61aeee3c9e5e98c41a8ea6c91b8d79eb13e6867948f093d8e103c43dcabe5ce8fdcae125aee3da54aadac67ed498620289d2d280400d7b5701da292302614e6310dc4dd27ee1a51cfdeb1da88a1bbf7c30d9332ace359eaec334696228e4f5674d1204cc3200ad3244b43245ce939ebca9503d3c7ee0e49e8385bdc21784bc1bd3666c3d9c5d34a661a2d9c45491ca7599a1741673a202002421c247707d55117191c7aa049cc2028bbb6959c40b5014b10400dc2e781bbb063a42ccb624a0635c2464099aebe5c4c69cc227bbb55fb7a5c020a03fc0cccccc10f319a8dd8834f5fe09e1832f9f282941fbe926b04eeafc93c5187ea1a2f66167a7ac2c1154a860abcd7ca4e4168dcb52340455e2dc8450fded02650b561f6008b9ed04612f37593842a9e14');
INSERT INTO public.decisions VALUES (5, 5, 1798898290724177, '\x28b52ffd601b03f51000e6626523204d550730ca4c30e8e295c49b1042fd1b141f891a326de8108f4fac09aa05081142455a005c00590009d67113189a0c388a08907ba3d855e0947b65ba4ffd4a1426c1302d7187b6677f9de9426c003f3acdcaf4ee112f4253fa3a84e6dd2937e884f8bac2b21c0ab224d8e116cd250702c2020e16b0200cb97bef57736f29e2ee3d1572a25f5ca175dc5be2c6d7425198821c8783f4ab6278e58e60348d65e9ab5970af8db70c085ae7ab82509c184d57fa6a09a3688a561fd753eefc55c9197be9d47b104502ca4e954b11129ed73cc00f943b6e02d3f92a1bd459f0c502d2fbe289b6fbf39a9d46ee3b553572237c7aa506196b8d5143186661129660aee342347239fa521cd2f48524eeb527541bb813921013360cc1f875b857ca9d9fdcae3252ee3d9f2aadac5fac910c617cbe1816dca5a9a994650055c550bda1691d8677efc70e93366ce3adf4f50619a59c687220cbe130d4284b6b0aa648160c53daa21c878cfbbcafafbb43191b5f0a77184f2db857c674f8aa385ac94c1d84694ac2308bb66822e88c5af2a32cb184d216eecd1435202082e708ee01aebe180a60357a6f4b5ea0adabb43d9840b5018ba251838ca1b12c0b5032d4f822815d5d6d4131d53173f0b627f6cd54c2c8067619b830c0261acd46ec01b217944dcc9bbd3286afe21acdbdb432aff3505de5c598859d98507c0582a1befc4a699f10c15766022eccf50239c4ef1c4e6d51263d26426af0752306c57529');
INSERT INTO public.decisions VALUES (6, 6, 1798898290753226, '\x28b52ffd6095039d120056646823206baa0ec09887e495c3cf7d267942ad4e70ee84c002883c9efb96320360053020c0d15d005e0060004ce5ab6c506541c34de0a932600a2244dc4bc1ae02b7dc2bd395ea5943b4c624eed3b6ecb333ddc606f0a395ac4ceffef0e024e7d9a349de9d3283cac6d9151804499606d10ee72c2e3910901670b4800669c8dd7bcf18f79e1477efad52aa73633d6b50e42882d25962c17d5650a51c6345cfb84ebb70efc98cb3e65eb91f145044cfaec4b40e7c0649af79f105f7ca78ab98a65d9c5d967b6dbab33eaeb7dcf9ec8a12f6d2aaf78082049417352e4548905ef3003b506eb80901fc28cf865016c71daae63be38ab63b14f7ddba1c45690a721c8ce5b9240fb3304b34c14a01c58591d43b1b8221c25a21a534e5499c2369b80d282e5367ccd210cd3144c81cb33a4312f7da72aa50b4728a0d199d1deed572e717b76b84967b0700d795b818751bd6bbf7e30649e7d9e1bb3b332ce3ed3c3b2f78821aa74192e61c8fd29a2669225ce99d5566afdca30819678f7b0415b2e1ec626ae359e26a544ea667fd60c474de5a70afcc74813c8b923c8fb338d0039514534bc745202002421833671ec0ccc00bdd7f24438b191c3d1030233872eb20cc324ea2b6c124108098e04b3688eed83ed4be222e7a9d4f67cc5a026ce8be1a5a2418060429196b4c9880365dc36160920b7f1260f76e1b0768a07a676a6868b425c645a964fb4423645b369ed8888df03ad65f2cf57c7931b5bd981d63f3801539252455ebae87a75081ca61280f7d4f91791da199a7ce04b4b0c60b6411bfe530628b32e93111ce67b617243721a08d4a01');
INSERT INTO public.decisions VALUES (7, 7, 1798898291251392, '\x28b52ffd606704bd1600762e8424206b5807e379ceec00fdcb57b50aa202048a2ac36026e07c1bb6e8d625a816208400a50179007a007900088de6b64037d4be9311ba468ded82ab95583622b8521697787732c215536062595e22dfcf54d0d03c70fa3234af0d3844de76e586bd82af25de5212f9876f74afde951f8ce8a64e91ed7af987663e917475e7892e5fdb51a3c7d513da92b0d7128cc9f864c20eda42b085806db5cb5fbe82f25782fa5e3e248dab05057969626c6d4aa77ad5f6e185fc95da71159d5bae31269d7a1559b8edfba0601cdc12d3b82ca95b49c138dc956906d7e8da2bc85b47c38ae7e1c555c435d692189ff3cc49711559e3b27405111de51d8e1efa889c5b59ba726d69498c494b2c79dbb43d44beaf22349a97eb74d9009a03b51796723d08afbb2e96e79265892f320f35821a7a574a63aec50893c798b23c776937b5a595702fca3393d45cf554af7c7348c4adc541f6d6c30ddd1e4cd85b9025966c6e2f16e53194a7c3a0d3da09bd24b6e429ed4e7e30941bba5218742a4c9aae5a226f6ff458266f21f2dd50be964e88fc8d1a56626aaf1643db71660091c842e40e139d0fc2298c121d2e0ff5b50ff6eab3b9bcc3f2bdd35efe36cd1055063b1a96aede0c961c7c4f594a1297e51e748c2dfa6160842d59912d6e4198c04727379a2bd6d8555c0a5b96d377f2e3eaf20e9d8eabc5e49da98818ae220d31bd5a8828cb52d8ab91d4f536d3e92a1da2206f9d630e064ea8f190410c1965101a220a9442b51a200222600cd97911204448997355924cdb0100d0b4cf808325d0c98bfebcf8cd3945009873c84847514d2c1fb1c2903a1d9f5fa615b5ad49b9443ad0c25589ac2db6195cbce995c0ebce4e1900411fc2ad887d2608888b365d057e860212011687a0632a9a50546a7711314338329fd3110399379b8c952750e1443d691f1bb82dc916b70f31efd951e7dabe3105010b744ee3153e6122aa54f94203def4ea51cb84e0be9b60b9cf7d2d35ec9241ebe258162a55');
INSERT INTO public.farm VALUES ('835df043c65b9cc1', 4, 10, 7);
INSERT INTO public.holdings VALUES ('artifacts', '9ccbd3f1b19a1cdfd8d7c6ae48e9e822e2345f5be1a6187b19e41486c6941004', 5, 1798898290754421);
INSERT INTO public.holdings VALUES ('logs', '1', 5, 1798898290754420);
INSERT INTO public.holdings VALUES ('artifacts', 'dpny69k6r69hyg02v9qy9nqp1v334il6', 231, 1798898290754419);
INSERT INTO public.holdings VALUES ('artifacts', 'vyscgp9px0fp2xmv2jk5a5kxjlga0342', 321, 1798898290754418);
INSERT INTO public.holdings VALUES ('artifacts', '9i1x0p3jd45y6ciyj95yjy5g95aah92m', 86, 1798898290754417);
INSERT INTO public.holdings VALUES ('artifacts', 'jyhlr1g9ryh3br80y4cq5amj90yqwr77', 103, 1798898290754416);
INSERT INTO public.holdings VALUES ('artifacts', 'vp4jgvlj4wkrin9gb3flmvjqwlf6r2sc', 231, 1798898292573421);
INSERT INTO public.holdings VALUES ('artifacts', 'hysh62idnj0hh9hc8srn0cc0cq3bjw37', 302, 1798898292573420);
INSERT INTO public.holdings VALUES ('artifacts', 'fvr1abfwh8lxm2arkqv15n258vq95hpy', 89, 1798898292573419);
INSERT INTO public.holdings VALUES ('artifacts', 'yncabnvb092mqyi3qaad9ailb3k3549a', 0, 1798898292573418);
INSERT INTO public.holdings VALUES ('artifacts', 'pjs80p4xc6nzzl2hwphl3q28dlbmavhj', 367, 1798898292573417);
INSERT INTO public.holdings VALUES ('artifacts', 'xqadx1rxv1cgvmj206lyqj4k9bia1lav', 967, 1798898292573416);
INSERT INTO public.holdings VALUES ('logs', '6', 285, 1798898291196915);
INSERT INTO public.jobs VALUES (1, 1, 1, 'make', 'build', NULL, NULL, 'succeeded', 0, 1798898289791070, 1798898289987423, 1, 1, NULL, '{"outputs":[{"path":"out","digest":"9ccbd3f1b19a1cdfd8d7c6ae48e9e822e2345f5be1a6187b19e41486c6941004","bytes":5}]}', '[]', '{"name":"make","package":"make","requirements":{"ability":"commands","cores":1},"memory_bytes":0,"retries":0,"work":{"command":{"argv":["sh","-c","echo made > out; echo said"],"outputs":["out"]}}}');
INSERT INTO public.jobs VALUES (2, 1, 1, 'fail', 'build', NULL, NULL, 'failed', 0, 1798898289987423, 1798898290017501, 1, 1, 1, '{"failures":1,"failed_on":[1],"message":"exited with status 2","released_by":1}', '[1]', '{"name":"fail","package":"fail","requirements":{"ability":"commands","cores":1},"memory_bytes":0,"retries":0,"work":{"command":{"argv":["sh","-c","exit 2"]}}}');
INSERT INTO public.jobs VALUES (3, 1, 1, 'skip', 'build', NULL, NULL, 'skipped', 0, NULL, 1798898290017501, 0, NULL, NULL, '{"message":"it depends on fail (job 2), which failed"}', '[2]', '{"name":"skip","package":"skip","requirements":{"ability":"commands","cores":1},"memory_bytes":0,"retries":0,"work":{"command":{"argv":["sh","-c","true"]}}}');
INSERT INTO public.jobs VALUES (6, 3, 2, 'running', 'build', NULL, NULL, 'running', 0, 1798898290724177, NULL, 1, 1, NULL, '{}', '[]', '{"name":"running","package":"running","requirements":{"ability":"commands","cores":1},"memory_bytes":0,"retries":0,"work":{"command":{"argv":["sh","-c","sleep 100"]}}}');
INSERT INTO public.jobs VALUES (4, 2, 2, 'place', 'build', 'dpny69k6r69hyg02v9qy9nqp1v334il6-place.drv', 'x86_64-linux', 'succeeded', 0, 1798898290238748, 1798898290365890, 1, 1, NULL, '{"produced":{"outputs":{"/nix/store/9i1x0p3jd45y6ciyj95yjy5g95aah92m-place":128}},"indirect":true}', '[]', '{"name":"place","package":"place","requirements":{"ability":"builds","system":"x86_64-linux","cores":1},"memory_bytes":0,"timeout":36000.0,"retries":0,"work":{"derivation":{"derivation":"/nix/store/dpny69k6r69hyg02v9qy9nqp1v334il6-place.drv","outputs":{"out":"/nix/store/9i1x0p3jd45y6ciyj95yjy5g95aah92m-place"},"max_silence":7200.0}}}');
INSERT INTO public.jobs VALUES (5, 2, 2, 'hello', 'build', 'vyscgp9px0fp2xmv2jk5a5kxjlga0342-hello.drv', 'x86_64-linux', 'succeeded', 0, 1798898290365890, 1798898290455632, 1, 1, 4, '{"produced":{"outputs":{"/nix/store/jyhlr1g9ryh3br80y4cq5amj90yqwr77-hello":136}},"released_by":4}', '[4]', '{"name":"hello","package":"hello","requirements":{"ability":"builds","system":"x86_64-linux","cores":1},"memory_bytes":0,"timeout":36000.0,"retries":0,"work":{"derivation":{"derivation":"/nix/store/vyscgp9px0fp2xmv2jk5a5kxjlga0342-hello.drv","outputs":{"out":"/nix/store/jyhlr1g9ryh3br80y4cq5amj90yqwr77-hello"},"inputs":["/nix/store/9i1x0p3jd45y6ciyj95yjy5g95aah92m-place"],"max_silence":7200.0}}}');
INSERT INTO public.jobs VALUES (7, 3, 2, 'blocked', 'build', NULL, NULL, 'blocked', 0, NULL, NULL, 0, NULL, NULL, '{}', '[6]', '{"name":"blocked","package":"blocked","requirements":{"ability":"commands","cores":1},"memory_bytes":0,"retries":0,"work":{"command":{"argv":["sh","-c","true"]}}}');
INSERT INTO public.jobs VALUES (8, 3, 2, 'queued', 'build', NULL, NULL, 'queued', 0, 1798898290724177, NULL, 0, NULL, NULL, '{}', '[]', '{"name":"queued","package":"queued","requirements":{"ability":"commands","features":["gpu"],"cores":1},"memory_bytes":0,"retries":0,"work":{"command":{"argv":["sh","-c","true"]}}}');
INSERT INTO public.jobs VALUES (10, 4, 1, 'page', 'build', 'hysh62idnj0hh9hc8srn0cc0cq3bjw37-page.drv', 'x86_64-linux', 'succeeded', 0, 1798898291159784, 1798898291355117, 1, 1, NULL, '{"produced":{"outputs":{"/nix/store/fvr1abfwh8lxm2arkqv15n258vq95hpy-page":120}},"target_limits":[[4,{"timeout":600.0}]]}', '[]', '{"name":"page","package":"page","requirements":{"ability":"builds","system":"x86_64-linux","cores":1},"memory_bytes":0,"timeout":600.0,"retries":0,"work":{"derivation":{"derivation":"/nix/store/hysh62idnj0hh9hc8srn0cc0cq3bjw37-page.drv","outputs":{"out":"/nix/store/fvr1abfwh8lxm2arkqv15n258vq95hpy-page"},"inputs":["/nix/store/yncabnvb092mqyi3qaad9ailb3k3549a-font"],"max_silence":7200.0}}}');
INSERT INTO public.jobs VALUES (9, 4, 1, 'evaluate', 'evaluation', NULL, NULL, 'succeeded', 0, 1798898290753226, 1798898291200682, 1, 1, NULL, '{"produced":{"source":{"locked":"path:/nix/store/xqadx1rxv1cgvmj206lyqj4k9bia1lav-source?narHash=sha256-73pEnSBgHcBmwkJPaPXDeLX24O91qVXiN42KgbecgPM%3D","paths":["/nix/store/pjs80p4xc6nzzl2hwphl3q28dlbmavhj-source","/nix/store/xqadx1rxv1cgvmj206lyqj4k9bia1lav-source"]}}}', '[]', '{"name":"evaluate","package":"ci","requirements":{"ability":"fetches","cores":1},"memory_bytes":0,"timeout":3600.0,"retries":0,"work":{"evaluation":{"fetch":{"flake":"path:/srv/flakes/site","allowed_paths":["/srv/flakes"]},"patterns":["checks.*"],"attribute_timeout":600.0,"evaluator_bytes":4294967296}}}');
INSERT INTO public.leader VALUES (2, NULL);
INSERT INTO public.lessons VALUES ('\x28b52ffd0448052e006a542c0e235067a2074dc1bacafe7fd1827f201dfc04fd5cafd019478414219199f94798cccc981add00de00d500522688e55a1deefc391f419cb92ca5a3187e26b1516262f8c432dcf934a1a0f032a1ca23cd33fbc035fc2bcb0773e4ed9a1b70e741490cf19b7de04e447c66b9d62541677cb9bc0f5c19918449a0cb47ed422d07f79b0599058741965db3664b75170d77223f0b8b5ce63e06dcf99249c4b90fdcf98984ee63f03e222600f81a0677773732e0cec4d399300b52c682b2ec0377fe212290c82cab2e1a6ee32c050787e49542f34c4141580c088b9cfbc06d161a13099dbf5c2b83bbf681ab3cb32c37b894493ca5b1406794fbc09d4e419432612e3b5c654966f306f609e9bd67908953b00fdc44130d968fa37944b3202c1fc751553fd57cb58c067eb9d66e19e9420d2f65a40b5dae15ad967c75f3a2e1269cb9ec70a9e22cc83e701f6b48f93e70277d04e214ec7380d037d8873741dc803b1133d2e57a1caf2c0565593e8e3f44a691377b4eb166cf2996d063ad53632fb1e787c82c52fe014bbeba9daf6ee7aebafd2d52fec101474924816205e60e50020e3972b4da522b3db6d87a244a06c0814491493490d2511a25a75c43c929d7a4741499440300be061f4785fb4a807db82eea30d459961d2e45bec0d2308504a92ccbaefc72c39d01ac35d4bcb1e79ae3dacbbdbc94a3869659a7d7eb15cf21f79c7bcde1d25830bc51a0f36994cbb51e5d3473b7b224d4a1099d05ce54af97f34e5d34338277c81d21c48ac4afa5a598bfd6451b7027553eb124968f7604af9433f2e62e960137119bc3f2fa0384bec1378c217ec31414e8fc834372b07c1870a9f2c837fbc09d4f930661b9d62e0e686418727650923993842386967b09ad76bd506b4fcbbd849288b05cbb35a4dc5143cae14ec48c5da0d5dad9530b119f712ebdf7e01a945f7e29bdf7e0d226d2b9cfd1eddece06dca92405cbaab9b5d65a916acf3557a4bc214faf9b4ba93dd7af3dc556a7a50c56a8d36b0d296f4825b45c6b75ad5b26d1802d6fa9b92e722e3bdc4999c4531af7818753aa15725fa8a576f450722ea16e061ff59d86c235fc9cef1cd8f2d6453f4512c337ccb2c32d580aecc36e1870a7a159906f0a08243674b91e3b0025b6962a5aadc73a31e5fa25e798a3a20db868f9d801cd7dad54b843b7607201a809bc091a6ab49cbad162bebc2557ce59d1065cdf07ee1fe274966b3d8ca33a72e5cc172a5cf56b4eb946a9194b9e983fa5d27afe5c42453f1580e0a881a13108a92119515090d2a4d001700291a1999ba40312402010382289a21c43810c420419628c22221112092490a1194d9a39813e406c4001f6078ceb61bd726aec3e1ffb241883e7fbed8d0b170794b79431c6d4a5cf5efa9fe742aff134e89fb64ed280e2227f1dbebbb35cbfd95f24be294b94d8c3a70d7b18efae94ec224d7b054c74b259618f4564441e3650ad88aa56a54a9d8394fd6e1b8a011a86e275f299722b02a4a2032cda031952c4823f1ac72cafd1287bc2bd7cb2176e2a1dc1bfd61b9357deda99f5b829a0edd60d3e780889b54d5354fe0f372fe937110d2073b23efc208a59d8e5dda047340d731c2fe610acf291fd2a8b401dfd3b6c4a34c9d90cc817f58735ab4b86b3cc85825b4a23a4c27c2b1159bc476885891d981daf276b7624db2dc427115ca21b1ad70dca4ceb55f77994ae332b9acb1d499c8e62ad0de189179a0506dd827b9f29688fc5596bc07a8aac750e6ba8a3cd956cc5c77130f203730726bcc62bb180a9af7c4b10725e3fe2a305324990ed40b459bef6bfd8003ba640fa80aba32750b2b916d4dd62b3faf197fb898ffbafaeff9dd7efcceb968d89a172d0dd636792c0561e2ed4925ae1a065d98d719865cb1ad3972934776c8aa6f1bb3272e61d43fa72b21e2badce19c78e0f151b496fb6e33bc6ee934b1f6fddd0cff598e75f2df78952ccfc84d90cfc073ded2c06142a81a20806eb1679c04edcfbeca2657c5630c0d314e1eae79eb883d111f8122004fcd81b6ad4f42fd60a4e4c925542af02d73e4f97');
INSERT INTO public.paths VALUES ('dpny69k6r69hyg02v9qy9nqp1v334il6', '{"path":"/nix/store/dpny69k6r69hyg02v9qy9nqp1v334il6-place.drv","nar_hash":"6305c317be5c666467147aa3e3692b6ed0e4230fa891b65af08c6457bb60fe98","nar_bytes":376,"ca":"text:sha256:1mwj68yfd3xmvjkyzi00yppn3l7alv71q8cjxagikg6sdwb2vxlg"}', '25c06dd1fcfd7c5f2a6b92914e731ca5a19b68f00dcf9186f7a11c8787a5ae04', 231, '{"path":"/nix/store/dpny69k6r69hyg02v9qy9nqp1v334il6-place.drv","outputs":{"out":"/nix/store/9i1x0p3jd45y6ciyj95yjy5g95aah92m-place"},"system":"x86_64-linux","package":"place","allows_substitutes":true,"hash_modulo":"8ff62d166fdabc199fea92211ccea6ead061eff500c4efa7dcb58fe63c3292d7"}', '\x28b52ffd607800ed0600720e2e22306b9d0300839203fb267a74d1b55e57438119dc8e0d37edf805869830907a455353b66d9b9929d8a395d39cbe9429bb7ea306bf94c565408f5a7c39aab8a42402240189626340f69188f4b8bdde6d7247ff4c0a7c0be5fa8a820f4a12cc028350dd5105fbf5d7af6bd023890c9aa7b5a5692cd33197c6319f63e69260380e1e0515e235ca46494e4af5a072bda4a42f676dc38bab7098245c0925e7836383a8c6460bd8f63ea6748097016c23926d788f8b2da91ef4400d00129b8d9475fe2c3b180ed805acec30fa8d44c8070c040602038381811106d006', NULL, 0);
INSERT INTO public.paths VALUES ('vyscgp9px0fp2xmv2jk5a5kxjlga0342', '{"path":"/nix/store/vyscgp9px0fp2xmv2jk5a5kxjlga0342-hello.drv","nar_hash":"d39fd2c1d43a84e14948af211be6056133e6d8cc7b3ab9e517be03b5016b4e86","nar_bytes":504,"references":["/nix/store/dpny69k6r69hyg02v9qy9nqp1v334il6-place.drv"],"ca":"text:sha256:1lknzjx765yb9j6pz8anlpf5ik2aif14f5sv36va89p7jipim50f"}', '5e5196f9eeb406ecac0931ec63cebd0767b23d9cbfa66378625962a099ad6827', 321, '{"path":"/nix/store/vyscgp9px0fp2xmv2jk5a5kxjlga0342-hello.drv","outputs":{"out":"/nix/store/jyhlr1g9ryh3br80y4cq5amj90yqwr77-hello"},"inputs":{"/nix/store/dpny69k6r69hyg02v9qy9nqp1v334il6-place.drv":["out"]},"system":"x86_64-linux","package":"hello","allows_substitutes":true,"hash_modulo":"d49f9921466693705f3fe110f1eb99f26111d2fcd790840a21d5c38aa997a0f7"}', '\x28b52ffd60f800bd090016d441263067641e40933b6987005155f6cd28683760517b9ce148296915024c89ab0e880c0ca4093352370038003800d23131855dc756efe1ef5846b973dcd42a9e010e5cd89dd8a5641f348e368b266e83eeee5965ac0bda35417727c6d42a95381a5bbd8d108dad8ba26849655d982da819902853d8e0a6006cf2ad20e7fcf3dcdffd9db27652e370c006ac8c40698a8c25978c207042a119c328c196e615b22515165894ae504c14265050d64e010545e5f477390d77dee975dc9a38fc7dcb6eb5c6d20c68109bffe3fcf31ee75dc350c294d15646ddddddfdfa3dcfa7895df972f7ef9fbfcf295e77fff0846ccd12ee9c2f14008a3719208d91811193a5cc402957d964668124251100d36b10b275fe287b30dbb09fc3fc1eae068ce77e182cc0aed204c12311f201038181c0c06060608401b401', NULL, 0);
INSERT INTO public.paths VALUES ('9i1x0p3jd45y6ciyj95yjy5g95aah92m', '{"path":"/nix/store/9i1x0p3jd45y6ciyj95yjy5g95aah92m-place","nar_hash":"aa68c5d1cacffbfd27703c9b2dd87008393640946c7b31d0b706ad2a03e4ec3e","nar_bytes":128,"deriver":"/nix/store/dpny69k6r69hyg02v9qy9nqp1v334il6-place.drv"}', 'aee65b3ae4dc4645062fefec01f758ef03fc8cdbddc140cddb5283c9d394ee01', 86, NULL, '\x28b52ffd20806d0200a204101870653306225a166d06865f6cfeffffb52c5dbfd21f60760aff7fb2ba70149723db4e44fb72dfc31e566c242675e13fa1c01e8cac7e65e5e41a535c00f73602091400031821843016da', NULL, 0);
INSERT INTO public.paths VALUES ('jyhlr1g9ryh3br80y4cq5amj90yqwr77', '{"path":"/nix/store/jyhlr1g9ryh3br80y4cq5amj90yqwr77-hello","nar_hash":"ad9d48bc15c2f5a3aa03c32a8790d7afdf8386b775c2b5978cc22254b07d3795","nar_bytes":136,"deriver":"/nix/store/vyscgp9px0fp2xmv2jk5a5kxjlga0342-hello.drv"}', '13edc6f8f0461ea10acb91ea09a78e232389d7d7aad5bf56ee01da52007a6154', 103, NULL, '\x28b52ffd2088f502003205121a70c71a03013a24912e13a8b170f4c7550507b1efb41d2e3fb329ff3f33f234ad936ccf8bba4e742e012b8385b930aa8f3539422075e33f0587bd7899f81b9485c694266468f0240800c7601818080c040602038381811106d006', NULL, 0);
INSERT INTO public.paths VALUES ('pjs80p4xc6nzzl2hwphl3q28dlbmavhj', '{"path":"/nix/store/pjs80p4xc6nzzl2hwphl3q28dlbmavhj-source","nar_hash":"7b59d52390053a15e85d723e779e3f20ae153e2da8210e59fec9cbba94b5c0e8","nar_bytes":648,"ca":"fixed:r:sha256:1s60nnabmjy9zrchw8d85lz1bbi07yg7fgkjbpl1afh5j0ixanbv"}', 'd4fdc56765aebe1f49c446f7bf9078e1ba863a167c08e458221f31fb424db4ad', 367, NULL, '\x28b52ffd6088012d0b00b6d64424306d9c03c5a3acc54223a1683254f95d786a606060373952adeee1ac54d060f6e5eeb1033e003a00370011d4d1bbe488cddbfc188182fa448f8503cce38048e3c542f4699c72f32a0155015fb3858d51054a29b55045ab0095a00094520cc94e3487414d228dd54191e337581989b83d49034382e110c92f77dbb1227e7583eb70bb94707ead75a2c165de58f8dc1b0d35c8e21beb94bf7c21eadefbbc21f1e5b1036c1d76e9dcbea64bcf8e1ec21fde34b8f1cf619bcfe6d7e4f2e6d77c2928caa7af8827db240ff1e5f101f52b9da8707328f9e57099a705000ad3d7b4b0c0f8f28edebad60bed7597ae289f9a5f2321bc95e5731f0aed43a1357d25370aa84cd2c0701854959e1bc1ce2753c7d42d2224210033010077c0f11051abb68d208530ecc1ed10251782842a63feb59662b19173dc08b0216368da0e119c044e829389790100b09418902fc80e1cb304006e8a010606038181c0c06060608401b401', NULL, 0);
INSERT INTO public.paths VALUES ('xqadx1rxv1cgvmj206lyqj4k9bia1lav', '{"path":"/nix/store/xqadx1rxv1cgvmj206lyqj4k9bia1lav-source","nar_hash":"ef7a449d20601dc066c2424f68f5c378b5f6e0ef75a955e2378d8a81b79c80f3","nar_bytes":2200,"ca":"fixed:r:sha256:1ww0kjvq32ld6zi5babmxzhgddbqqgsnhks2q9kc07b042fl8ypg"}', '24e6cb14f796061261385a22eb32b81f6ef8fa666568e94d4debb089295eae3e', 967, NULL, '\x28b52ffd609807ed1d0006739c3c406b9b0ec3300cc3300cc3300cc34cb8270446b1262ffcb27f5fb73f097dab9808b6ce308e6706b216a3b8fad2ffd88b5ce48cb2ef0c1f2b5a5d403b8d009d007e00b425e720e724e730c935337598e4ea523c5d0727e2e171b24f5e33d3f73ccfe49ae1591a482fd1fbcad880824b275c587890615abd3a63cb78551cdf88f3519065f4de943599e8b8a4f1e9b52f4d5f7cac71edb93dd912a05128afcb5200144f888d38df62a0ac3270f6dc16d13694dbb234524d406badad66d30da239da436bed41b11aa265a1906223ce3620876f68f5bfd6854b4070800810f1f0646e2df4e21a4512b594bb3ac9497a3908ca3229af29b995152823d400e7e5a00c935ced4b33a38332375d2e363c2c68ae08b346182215280c8914301040a044082294014a46066758170d16442818f3b11409221068552739ab4207144e07398b0a49e4c00352f1a85000a98038c96d430690850422b190482c143c24476dac22c512ba42e930c97135a383f60aaf729b7205fe73ad9e085cca6b9ef2ab6835a4d017ff77b047d1b99af14de76a52fe5f5a8ae7258dff77a6dfe9958e24394f032f87afd0faca5855f193638d1a96be767cef8572756ac24333c20bc458589e92176f385d0ab2fcdcc0af0536e2844b3812cedb5070a984ff5afd19bfb4eed27e866975a86e25524b5dea01adb5d65a7b1e3267f2fccef39e27fb64ab84d5278aa7e39bc538ee78dd4b420cda0d9b9962136f7a33d3dfc19c199d09b5ce64abdccfb5fad1b94f5fcda635fe289a5ec9ad4ff64925d7f11eb711e78bb25ddad8849bfe649bc560138f5a69b3984b1a8e57dabd400333d30dbc8e74ad19a7efd2cede44d2eb4d97f492125628bc60597aab078097a871a93366864446a4202948d21870021132a2ea1268e3c11e6410912445a5f5bbce01104b35ce692769d92a57ad3dc6e08d205d915e8f38f81b5bba136cd0486d310feb95f97dc9856927113d51642a081b42934da341bb6dddd73d88a3ac0d090821019d317462a140dfdee460e45e1877e061bf9d30ce9fefe715025a0251b97c4f1318d56f4d9c5342c9b63b50dd28383a12a4868de72fddc207041cdbf073d0c581e1421821713c19287f60ba5c7cd33d49c498adb0892da4ebb324d77a8aee06394bec9a12641315bbc01760043e764b3b8c8f82939a632f026981ef2ff4d540f025e042e491bfeb8a2deae19b0cefdbf0f053535f6d1d9ddc955331fff0b760de8c35bff6905326f227f72a0d54ef2b67ff5988330d7d5bf419619d997996ff8e3796de2866a6d5f905d96b634e0ed8bd4cb2e3dab55f20e754c6a2a821158c65065007', NULL, 0);
INSERT INTO public.paths VALUES ('vp4jgvlj4wkrin9gb3flmvjqwlf6r2sc', '{"path":"/nix/store/vp4jgvlj4wkrin9gb3flmvjqwlf6r2sc-font.drv","nar_hash":"3b6262ad5462fd78af70f019eeca1e85fc9f41630743d90c289a05a550baa5c6","nar_bytes":376,"ca":"text:sha256:1ql4n9g2q12n8g84780f4z5i3rzjxcpv3n7rqjfpgaym4fbmfwj6"}', 'ee51a9086bad6343ff2421fc2b1b70d24a70d07d4bef4f16708413d2c848b389', 231, '{"path":"/nix/store/vp4jgvlj4wkrin9gb3flmvjqwlf6r2sc-font.drv","outputs":{"out":"/nix/store/yncabnvb092mqyi3qaad9ailb3k3549a-font"},"system":"x86_64-linux","package":"font","allows_substitutes":true,"hash_modulo":"4672579723d5ab779dc4f9d8b12febf2e711cb270ea043d04356042c5eb284e2"}', '\x28b52ffd607800ed0600228e2d23306d9c030d345ac277938df990e8f0ae0b0318614774f4b1992dd0e2650410f6ea4801b66d9b3187bdb15356f24b99b2ebb7d1de97b2b80bc94dcf57a3cee7040d100684e1e24a0446d05e0f6df2461f49e5b947b99e9a9e939284c241b140bd5187fdfaebe7838ca431098505627924d798456b8ec5558e460273f03cded3a057291be1940ae59e72fd9ce057b3f6e1e23604c8f9763e0899c0b149d3c3460fd8f64654d3025e06b08d90ecc345506c09e59e0b020e00535b4061af41b2cefb6407b341f8afca60d1ef2142966074301018180c0c8c308036', NULL, 0);
INSERT INTO public.paths VALUES ('hysh62idnj0hh9hc8srn0cc0cq3bjw37', '{"path":"/nix/store/hysh62idnj0hh9hc8srn0cc0cq3bjw37-page.drv","nar_hash":"c84d0b79af4101b9b2bdff8f7b400a18db1e3b8ef0e3723887aa6d647bcfbc34","nar_bytes":480,"references":["/nix/store/vp4jgvlj4wkrin9gb3flmvjqwlf6r2sc-font.drv"],"ca":"text:sha256:0nim4r9mq8c3v6s7sn9fl85i9zprgvsfi1064i9473kwhipdl18w"}', 'a890b49d5c157e99c4318c27af82a9a5b0416d2f6059edb5a72af603e6f9f9db', 302, '{"path":"/nix/store/hysh62idnj0hh9hc8srn0cc0cq3bjw37-page.drv","outputs":{"out":"/nix/store/fvr1abfwh8lxm2arkqv15n258vq95hpy-page"},"inputs":{"/nix/store/vp4jgvlj4wkrin9gb3flmvjqwlf6r2sc-font.drv":["out"]},"system":"x86_64-linux","package":"page","allows_substitutes":true,"hash_modulo":"fc8a5e80956e811bfe43e27c6b68b09efdee28ca2dfaa8edf51d9e638c725843"}', '\x28b52ffd60e000250900c6523d223069cc03e082108a45da727b8bd213460423d29d5f6377b32dae0f880c866f7e6b0a32003500340018a2498ab4b7cdaa768e8b57d69830314ba3a515c4035c7f6652ac2cc0cc1cadcd72003b066066c311af9ca0fa8726291304d48c14283554d6c5c2a29857522cd6758e3fafdbbbbda3f4d6b15913d35c17c1249431dc6b513fa1b489981622f8867a2324d6ca06f052f810dd0cfb507b43f168c77bc2102a21d2de5a46e53c9683c201a1b53f8e3fef71bc6f4d18585a45078425f510cd854b7103ccccccfcf83dafa968b10d6be7cf5f7b47ea693b7f3526a6cc603bc70b0c04e39b8551160a9cf29bc4ffa5c8eda292e6201100bb6b10a775de117bb0d584ffc2fc198e00dae31ab1d00f413340f048847cc0406020303018181861006d', NULL, 0);
INSERT INTO public.paths VALUES ('yncabnvb092mqyi3qaad9ailb3k3549a', '{"path":"/nix/store/yncabnvb092mqyi3qaad9ailb3k3549a-font","nar_hash":"8c968bfdcdf76c26b105727c36b0b7dcc49253ef68472ba0c9b2a0ab225ee88d","nar_bytes":120,"deriver":"/nix/store/vp4jgvlj4wkrin9gb3flmvjqwlf6r2sc-font.drv","signatures":["fonts-1:DZ3LXmCTtG/VElS66o/8jWqT8ARu1upDqJ4n1Iuxj1GZ0y0lOJFDH2lzzbKtrK/JR7ySpsbK1fFE9/q0UDgWBw=="]}', '', 0, NULL, NULL, '{"upstream":"http://127.0.0.1:33837","file":"nar/09xqpvvlvb2vzm76d5hk5lhriwnqynh34vd7giwfay6r73ll7b1q.nar.xz","compression":"xz"}', 0);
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
INSERT INTO public.readers VALUES ('pjs80p4xc6nzzl2hwphl3q28dlbmavhj', 'project 1', '');
INSERT INTO public.readers VALUES ('xqadx1rxv1cgvmj206lyqj4k9bia1lav', 'project 1', '');
INSERT INTO public.reservations VALUES (1, 0, '{"id":1,"project":1,"project_name":"site","worker":null,"resource":["licence",1],"until":"2099-01-01T00:00:00.000000Z","ended":false}');
INSERT INTO public.rollups VALUES ('worker', 86400, 1798848000000000, 2, 1, '', 0, 0, 0, 0, 0.21688400000000002, 0.018707814999999996, 1012511.6948480001, 2, 0, 0, 0, 0, 0, 0, 0, 0);
INSERT INTO public.rollups VALUES ('project', 60, 1798898280000000, 2, 0, '', 3, 0, 0, 0, 0.21688400000000002, 0.018707814999999996, 1012511.6948480001, 2, 0, 0, 0, 0, 0, 0, 0, 0);
INSERT INTO public.rollups VALUES ('project', 900, 1798897500000000, 2, 0, '', 3, 0, 0, 0, 0.21688400000000002, 0.018707814999999996, 1012511.6948480001, 2, 0, 0, 0, 0, 0, 0, 0, 0);
INSERT INTO public.rollups VALUES ('task', 86400, 1798848000000000, 1, 0, 'nightly', 0, 0, 0, 1, 0.067234, 0.002767756, 1196354.1585920001, 1, 1, 0, 0, 0, 0, 0, 0, 0);
INSERT INTO public.rollups VALUES ('project', 60, 1798898280000000, 1, 0, '', 4, 0.250805, 0.159197, 1, 0.6184149999999999, 0.159866441, 18857212.37504, 3, 1, 0, 0, 0, 0, 0, 0, 0);
INSERT INTO public.rollups VALUES ('project', 900, 1798897500000000, 1, 0, '', 4, 0.250805, 0.159197, 1, 0.6184149999999999, 0.159866441, 18857212.37504, 3, 1, 0, 0, 0, 0, 0, 0, 0);
INSERT INTO public.rollups VALUES ('project', 7200, 1798891200000000, 1, 0, '', 4, 0.250805, 0.159197, 1, 0.6184149999999999, 0.159866441, 18857212.37504, 3, 1, 0, 0, 0, 0, 0, 0, 0);
INSERT INTO public.rollups VALUES ('project', 86400, 1798848000000000, 1, 0, '', 4, 0.250805, 0.159197, 1, 0.6184149999999999, 0.159866441, 18857212.37504, 3, 1, 0, 0, 0, 0, 0, 0, 0);
INSERT INTO public.rollups VALUES ('worker', 86400, 1798848000000000, 1, 1, '', 0, 0, 0, 1, 0.6184149999999999, 0.159866441, 18857212.37504, 3, 1, 0, 0, 0, 0, 0, 0, 0);
INSERT INTO public.rollups VALUES ('task', 86400, 1798848000000000, 1, 0, 'ci', 0, 0, 0, 0, 0.551181, 0.157098685, 17660858.216447998, 2, 0, 0, 0, 0, 0, 0, 0, 0);
INSERT INTO public.rollups VALUES ('project', 7200, 1798891200000000, 2, 0, '', 3, 0, 0, 0, 0.21688400000000002, 0.018707814999999996, 1012511.6948480001, 2, 0, 0, 0, 0, 0, 0, 0, 0);
INSERT INTO public.rollups VALUES ('project', 86400, 1798848000000000, 2, 0, '', 3, 0, 0, 0, 0.21688400000000002, 0.018707814999999996, 1012511.6948480001, 2, 0, 0, 0, 0, 0, 0, 0, 0);
INSERT INTO public.runs VALUES (1, 1, 'nightly', 'admin', 1798898289791070, '{"build_request":false,"attached":false,"fail_fast":false,"timeout":null,"max_silence":null}', 0, 0, 'failed', 0, 0, 0, '{"sponsor":{"token":1},"by_superuser":true}', 1798898290017501, '{"blocked":0,"queued":0,"running":0,"succeeded":1,"failed":1,"skipped":1,"cancelled":0}', 'b3d3f6389e9d0ddc323d546ac2866d318e51277a5df78504f8f20752d5603514', 'ea5c7ec3ae60eebab0bc1fed870d8cd05a47dbc2e94dff6d65908fc965e9b811', NULL, NULL, '{}', NULL, 0, 0, NULL, NULL, 0, NULL);
INSERT INTO public.runs VALUES (4, 1, 'ci', 'admin', 1798898290753226, '{"build_request":false,"attached":false,"fail_fast":false,"timeout":null,"max_silence":null}', 1, 0, 'succeeded', 0, 0, 0, '{"sponsor":{"token":1}}', 1798898291355117, '{"blocked":0,"queued":0,"running":0,"succeeded":2,"failed":0,"skipped":0,"cancelled":0}', 'f7b077e7b4f5b6d317c5aa801cee186309c5445d030139fe559d4595490b2a5a', '1e304e690ff8daa8342202b14059b56c45943d0178aa6cc65013c6942ab7cb7f', NULL, '', '{"on_default":true}', '360f50510c63fa6d04bded993f30540dc87fb7bc27b9077b6ef3e5dff32c5edd', 0, 0, NULL, NULL, 0, NULL);
INSERT INTO public.runs VALUES (2, 2, NULL, 'admin', 1798898290238748, '{"build_request":true,"attached":true,"fail_fast":true,"timeout":null,"max_silence":null}', 0, 0, 'succeeded', 0, 0, 0, '{"sponsor":{"token":1},"by_superuser":true}', 1798898290455632, '{"blocked":0,"queued":0,"running":0,"succeeded":2,"failed":0,"skipped":0,"cancelled":0}', '009f8bcde000b427e7248d4656c64793080ba2e5edbfffbd160a10e177ea99b5', '0f032c1abdb7765bb483c1c07bc22bac21dbe88511a4ffd0f8eed7a9030fed7e', NULL, NULL, '{}', NULL, 0, 1, NULL, NULL, 0, NULL);
INSERT INTO public.runs VALUES (3, 2, NULL, 'admin', 1798898290724177, '{"build_request":false,"attached":false,"fail_fast":false,"timeout":null,"max_silence":null}', 0, 0, 'running', 0, 0, 0, '{"sponsor":{"token":1},"by_superuser":true}', NULL, '{"blocked":1,"queued":1,"running":1,"succeeded":0,"failed":0,"skipped":0,"cancelled":0}', '546878e714b4cfa169813f2739bfb707f3856addd944941e04056b95569d2da9', 'e0dad5341b03706626b5b65f1e21cb242e5f1170e79c95d5125c1c2c778b15ba', NULL, NULL, '{}', NULL, 0, 0, NULL, NULL, 0, NULL);
INSERT INTO public.settings VALUES ('effort.budget', '0.5');
INSERT INTO public.settings VALUES ('resources.licence', '2');
INSERT INTO public.targets OVERRIDING SYSTEM VALUE VALUES (1, 2, 'hello', '"/nix/store/vyscgp9px0fp2xmv2jk5a5kxjlga0342-hello.drv"', '{"out":"/nix/store/jyhlr1g9ryh3br80y4cq5amj90yqwr77-hello"}', 5, NULL);
INSERT INTO public.targets OVERRIDING SYSTEM VALUE VALUES (2, 4, 'checks.mac', 'null', '{}', NULL, 'it is for aarch64-darwin, and the task is for i686-linux, x86_64-linux, x86_64-v1-linux, x86_64-v2-linux, x86_64-v3-linux');
INSERT INTO public.targets OVERRIDING SYSTEM VALUE VALUES (3, 4, 'checks.page', '"/nix/store/hysh62idnj0hh9hc8srn0cc0cq3bjw37-page.drv"', '{"out":"/nix/store/fvr1abfwh8lxm2arkqv15n258vq95hpy-page"}', 10, NULL);
INSERT INTO public.tokens OVERRIDING SYSTEM VALUE VALUES (1, '8f81b0711518ed71ec2a73365bb8a5f4c99abda631ad1eb936e5ea89578571d5', 'admin', 'superuser', '[]', 1, 1798898289681843, NULL);
INSERT INTO public.tokens OVERRIDING SYSTEM VALUE VALUES (2, '96c3cde599ed0025494e486abf9568d2629d6a83142b5db37ceb4f96cf6c9d15', 'worker', 'worker', '[]', 0, 1798898289702752, NULL);
INSERT INTO public.tokens OVERRIDING SYSTEM VALUE VALUES (3, '5e10f2934aea41f2e5114136fb1d0591c68da2d731a6b49207f81eebea22e7d7', 'dashboard', 'viewer', '[]', 0, 1798898290570447, 4952498290570447);
INSERT INTO public.users OVERRIDING SYSTEM VALUE VALUES (1, 'ann', 'member', '["site"]', 1798898290552103, 1798898290552103, '$argon2id$v=19$m=19456,t=2,p=1$c71SrcgnZJkDzTAqyiFm/A$qkcb9CsGKPvS2k4HJnUAxEk+72E5vEnq5EjqNo9tnfY', NULL);
INSERT INTO public.workers VALUES (1, 'old', '{"name":"old","ledger":"ffdaa96460a5d0bbd98f2b1cc557f538","version":"0.1.0","slots":2,"systems":["x86_64-linux","i686-linux","x86_64-v1-linux","x86_64-v2-linux","x86_64-v3-linux"],"features":["benchmark","big-parallel","kvm","nixos-test"],"mandatory_features":[],"runs_commands":true,"nix":"2.8.0","can_fetch":true,"cpu_score":854.0}', 8589934592, 1798898289950267, '{"admission":"active","note":null,"projects":{},"resources":{},"doubts":[],"last_grant":[1,1],"process":[1,3949591561]}');
SELECT pg_catalog.setval('public.audit_id_seq', 13, true);
SELECT pg_catalog.setval('public.credentials_id_seq', 1, true);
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
