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
    request_hash text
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
    password text NOT NULL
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
INSERT INTO public._sqlx_migrations VALUES (1, '0001_initial', '2027-01-01 11:48:16.36411+00', true, '\x5b6c220561c690ab51bf82a6b7fd9c2e3f53e917d8f01599d53175317d1e3d14c7f39dd24e76a4031a8add208df2926e', 51987447);
INSERT INTO public._sqlx_migrations VALUES (2, '0002_targets_left_out', '2027-01-01 11:48:16.417036+00', true, '\x90d4ee9ebd90030b3a243565813586fd090c7041bb5eff4b36b16482c35a7fd7bf9bc6f58addb006af9b9289d33d8aa4', 1230204);
INSERT INTO public._sqlx_migrations VALUES (3, '0003_upstream_paths', '2027-01-01 11:48:16.418856+00', true, '\xfe3feac59ddd6b552e0c8ad3ab5a83885eb64d8d6b3425a524488301324bbe2515e4d46678c0887e581468f79b801ef7', 2123816);
INSERT INTO public._sqlx_migrations VALUES (4, '0004_request_keys', '2027-01-01 11:48:16.421385+00', true, '\xd9e91f432e852a8f5b28548744675786f797a2a7649dfeb4c230509b54461114828ff31a79bf15840682ca114f51802b', 2212719);
INSERT INTO public.attempts VALUES (1, 1, 1, 1, 1798804096619547, 0, 1798804096642466, 'succeeded', '{"project":1,"kind":"build","history":"1/make","cores":1,"predicted_bytes":0,"predicted_secs":0.0,"is_guess":true,"waited_secs":0.09728,"missing_bytes":0,"missing_paths":0,"cpu_score":738.0}', '{"at":"2027-01-01T11:48:16.642466Z","outcome":"succeeded","exit_code":0,"measured":{"prefetch":{"bytes":0,"paths":0,"offset_secs":0.000260148,"secs":0.000928705},"build_secs":0.002298075,"cpu_secs":0.001684942,"peak_bytes":17084416,"disk":{"bytes":5,"paths":1,"offset_secs":0.004638405,"secs":0.000833242},"upload":{"bytes":5,"paths":1,"offset_secs":0.005471837,"secs":0.005830221}},"output_bytes":5,"outputs":1,"neighbours":0.0}');
INSERT INTO public.attempts VALUES (2, 2, 1, 1, 1798804096649761, 0, 1798804096660915, 'failed', '{"project":1,"kind":"build","history":"1/fail","cores":1,"predicted_bytes":17084416,"predicted_secs":0.002298075,"is_guess":true,"waited_secs":0.007295,"missing_bytes":0,"missing_paths":0,"cpu_score":738.0}', '{"at":"2027-01-01T11:48:16.660915Z","outcome":"failed","message":"exited with status 2","exit_code":2,"measured":{"prefetch":{"bytes":0,"paths":0,"offset_secs":0.00018141,"secs":0.001069345},"build_secs":0.001983857,"cpu_secs":0.001327079,"peak_bytes":17100800},"output_bytes":0,"outputs":0,"neighbours":0.0}');
INSERT INTO public.attempts VALUES (3, 4, 1, 1, 1798804096780252, 0, 1798804096841623, 'succeeded', '{"project":2,"kind":"build","history":"nix/place\tx86_64-linux","cores":1,"predicted_bytes":17092608,"predicted_secs":0.002298075,"is_guess":true,"waited_secs":0.0,"missing_bytes":0,"missing_paths":0,"cpu_score":738.0}', '{"at":"2027-01-01T11:48:16.841623Z","outcome":"succeeded","measured":{"prefetch":{"bytes":0,"paths":0,"offset_secs":0.000240919,"secs":0.029277821},"build_secs":0.011904817,"cpu_secs":0.010283606999999997,"peak_bytes":4546560,"upload":{"bytes":128,"paths":1,"offset_secs":0.04198947,"secs":0.007847679}},"output_bytes":128,"outputs":1,"neighbours":0.0}');
INSERT INTO public.attempts VALUES (4, 5, 1, 1, 1798804096870999, 0, 1798804096911065, 'succeeded', '{"project":2,"kind":"build","history":"nix/hello\tx86_64-linux","cores":1,"predicted_bytes":12910592,"predicted_secs":0.007101446,"is_guess":true,"waited_secs":0.029376,"missing_bytes":0,"missing_paths":0,"cpu_score":738.0}', '{"at":"2027-01-01T11:48:16.911065Z","outcome":"succeeded","measured":{"prefetch":{"bytes":0,"paths":0,"offset_secs":0.000332229,"secs":0.006067771},"build_secs":0.013569499,"cpu_secs":0.012278635999999996,"peak_bytes":4878336,"upload":{"bytes":136,"paths":1,"offset_secs":0.0203995,"secs":0.006042868}},"output_bytes":136,"outputs":1,"neighbours":0.0}');
INSERT INTO public.attempts VALUES (6, 9, 1, 1, 1798804097063118, 26591232, 1798804097336970, 'succeeded', '{"project":1,"kind":"evaluation","history":"1/ci","cores":1,"predicted_bytes":0,"predicted_secs":0.0,"is_guess":true,"waited_secs":0.0,"missing_bytes":null,"missing_paths":null,"cpu_score":738.0}', '{"at":"2027-01-01T11:48:17.336970Z","outcome":"succeeded","measured":{"fetch_secs":0.09013097,"build_secs":0.107626491,"cpu_secs":0.168677489,"peak_bytes":36474880,"upload":{"bytes":2832,"paths":2,"offset_secs":0.112474512,"secs":0.006791584}},"output_bytes":0,"outputs":0,"neighbours":0.0}');
INSERT INTO public.attempts VALUES (7, 10, 1, 1, 1798804097348602, 0, 1798804097416092, 'succeeded', '{"project":1,"kind":"build","history":"nix/page\tx86_64-linux","cores":1,"predicted_bytes":10902528,"predicted_secs":0.19238180968,"is_guess":true,"waited_secs":0.024395,"missing_bytes":120,"missing_paths":1,"cpu_score":738.0}', '{"at":"2027-01-01T11:48:17.416092Z","outcome":"succeeded","measured":{"prefetch":{"bytes":120,"paths":1,"offset_secs":0.000209728,"secs":0.034464086},"build_secs":0.013486639,"cpu_secs":0.012416433000000004,"peak_bytes":4669440,"upload":{"bytes":120,"paths":1,"offset_secs":0.048557535,"secs":0.008378556}},"output_bytes":120,"outputs":1,"neighbours":1.0000000000000009}');
INSERT INTO public.attempts VALUES (5, 6, 1, 1, 1798804097041623, 516096, NULL, NULL, '{"project":2,"kind":"build","history":"2/running","cores":1,"predicted_bytes":10902528,"predicted_secs":0.011904817,"is_guess":true,"waited_secs":0.0,"missing_bytes":0,"missing_paths":0,"cpu_score":738.0}', NULL);
INSERT INTO public.audit OVERRIDING SYSTEM VALUE VALUES (1, 1798804096467784, 'tally', NULL, 'create_token', 'token 1', 'admin: superuser');
INSERT INTO public.audit OVERRIDING SYSTEM VALUE VALUES (2, 1798804096470814, 'tally', NULL, 'create_token', 'token 2', 'worker: worker');
INSERT INTO public.audit OVERRIDING SYSTEM VALUE VALUES (3, 1798804096522425, 'admin', '{"token":1}', 'submit', 'run 1', 'in site');
INSERT INTO public.audit OVERRIDING SYSTEM VALUE VALUES (4, 1798804096613481, 'worker', '{"token":2}', 'enrol_worker', 'worker old', 'ledger 11c47abfc72e9fea7159ae8a1016fb74');
INSERT INTO public.audit OVERRIDING SYSTEM VALUE VALUES (5, 1798804096780441, 'admin', '{"token":1}', 'submit', 'run 2', 'in default');
INSERT INTO public.audit OVERRIDING SYSTEM VALUE VALUES (6, 1798804096959823, 'admin', '{"token":1}', 'create_user', 'user ann', 'member of site');
INSERT INTO public.audit OVERRIDING SYSTEM VALUE VALUES (7, 1798804096977100, 'admin', '{"token":1}', 'create_token', 'token 3', 'dashboard: viewer');
INSERT INTO public.audit OVERRIDING SYSTEM VALUE VALUES (8, 1798804096990558, 'admin', '{"token":1}', 'set_config', 'setting effort.budget', 'set, from 0.2 to 0.5');
INSERT INTO public.audit OVERRIDING SYSTEM VALUE VALUES (9, 1798804097009909, 'admin', '{"token":1}', 'set_resource', 'resource licence', 'set, from nothing to 2');
INSERT INTO public.audit OVERRIDING SYSTEM VALUE VALUES (10, 1798804097024839, 'admin', '{"token":1}', 'reserve', 'reservation 1', '1 of licence for site until 2099-01-01T00:00:00.000000Z');
INSERT INTO public.audit OVERRIDING SYSTEM VALUE VALUES (11, 1798804097041817, 'admin', '{"token":1}', 'submit', 'run 3', 'in default');
INSERT INTO public.audit OVERRIDING SYSTEM VALUE VALUES (12, 1798804097063291, 'admin', '{"token":1}', 'start_task', 'run 4', 'site/ci');
INSERT INTO public.credentials OVERRIDING SYSTEM VALUE VALUES (1, '59c0b0151e3c960ae4f27cd7be6c3416aedfd36fa3bb91dcd562a4df8d436f01', 'old', '11c47abfc72e9fea7159ae8a1016fb74', 0);
INSERT INTO public.decisions VALUES (1, 1, 1798804096619547, '\x28b52ffd604202450e00a65d572430a938076550d6c46e93b6e03eab7c938d2aef317fcf38d02e49b59d9f8452d010260b0c4c004c004b001c70cb9d776ac4678ba61d5a5330ee92b6ecb3efd4891af6cd4af2cebb2f3c2849eaec8f24ef3e5732e5e4ec070b44a251140785e21808a7280da5199466582c6db97beb99e2ded4b4dd7a2b125deacc79245845fe7067c9d3882429747659eedc53297ecbb7dcf7ec8a12b6ceaad560820373218e3a1b8ee8f50aacc2dc86ead8291f6fc1593b3496040dd571b65255b0136c3cdb3ac10eaf1772a2be5b9742a1aab38571e796123b8f4a294ee4e3acf440b6dcf7456d8ed0726f1931a591cf9a13f77960740679b85395c37363ace6d9b2a4907b532b396bee996717e4bcbd10710200d705b91a5ac9493088a5350706b144a8d18b5aa9861021339cce18cb36d4c9d9dd9f08250fbcf570e7884c38bb7627b4340904d3348c04c3599872daa9e3beb9543b309885bb5351ef6cabd9ee5129203042e220b11ec6d54b72192492537e1f5961330ac8d0702c3d738cd3c04a2e25f0645450e0094cf01a1967538d19c96df66c43816b146b388dc9e6ce7d0915345e4c59103d41e6cd04e7b82267c0c2dc17c8237ecfe174c354015056724c3f83c42e06450829');
INSERT INTO public.decisions VALUES (2, 2, 1798804096649761, '\x28b52ffd60ed0255100056616123304d9d03c1106672f3db7f74b686668b337d7ede0959050ddbd48d47563c94147810075500590055003c59064c3d04c7bdd4eb29f046fb64b9d2bc32ca7230c628edd376eceb592e63033892569c2cdf1e11bd2956d7bb29be5df24246c6f50a08d33c0b7330487396862008080b40584093b0e4edbdd7a4bd2b8abbf78d0c9fdc110dd062b9ba420bed73116dc334ade27ab9e9590d2db7ba261ae63c49c266c4f38d76be5e30be5e69f51e508f40b262c295080952d43cc01092fb6d02cb184d36b8b283cd58707594e560fd36e1ea3ccff13c09a53df3514ed23cec60addf3220b84c5d19a4b2ae89d23e3b4e13721b27c8880ee2c9bd2bd23e1bed1cc1ed095fa3bda334ab85f3ca20c8ce3de9cab0d05e59d0940ca125af3ca755b477c58b2b832c8bc31aa43979bd0200d7c570297882120661cc9130087c2b45d76be2491ae6b8df32ae6f77f02ddc7b63a17d36c487ebc52c15c9935894e771120e142123d59023c9153b1ca56987ac2abab225bb5d8a9a1510dce88d0b82fb9cd45b39c0370333202042e21c393e460f0449e4415e8097d3cda601817203212153d23efe9d42ea2e25f664a0208c047aedea0bc5148f9923b741bd2fc6124432c0cf400b0e6690d16cc41e1c738138c470992b77f82aae91dc5b9379a184ea3a5eac2cf4e084c32b94870a7a6f95530437dec21150c51d2dc845fcce219516c9e45ac4c8b25b9002');
INSERT INTO public.decisions VALUES (3, 3, 1798804096780252, '\x28b52ffd60f00255100096605f24306d9c0335007bd9562fdb48de87742353225decf85907946ee0635012596a444670291c540056005300061c3d04877ba3d753e0947eb2dc677e2d0c93601865a187b6637f9de54636801b39c5c9f2fa88e64151faba03c5eb2543648c7c5da1298d2d8d0423d165a1498290b0808405341a6bd7f77e29f42d45dcbda702893af2ab62f8e48e7038c8b2f4e516f413d2ac0382f6f15539d09b1c2d57fa521a6c615a63b3e1794acf5f158caf574ebd07d12390fc98702542c2d3340f3084e47e9bc03236930d184b662cf86209d66f13147a86a66fce17298da535852598f6db8883cbd1172391a6afa6d0cf8ed074ce460846a2e31872de57a29f949e1bb83de1a3f41d9f292d9c5fcc41769cf77c312ce8a5c94dc9104ef28b27b40f7d4b0cf95a18a331ac110055c55035b6309207436e61240dbe7d9aaf9e3c3db074eb7a073ec8d742efbc530bfae9880e5f15b37c3446592818665116172163d4901bc9124b2c8a86de4d52f3c5936cfdd3343f1cdce654e5e03ee7e9951a6037202042229ddc1d4203066bf4615f00e7e48b6d1811a837f838029b43f86ee000340c119f870561450058575f2ca670cc1db93d6afb6628616403dc0cb8e2a0e61bcd46dc4165179025c69991f2c357718de2fe3a99274aa8aef16265a157271cb84271a8e07badfa1484c65d3b0256e4a90559f4c01bda042a1aa60fb0e8c93652982f3749a8c24801');
INSERT INTO public.decisions VALUES (4, 4, 1798804096870999, '\x28b52ffd601303fd100036a26324206d9d03710833d9f8397c70cd22b3d4bf41f191a8212b02ddb4c5fd67083540c0102c0257005a005800893b4f9601530f21e25eeaf514f8c37db25c695e17058334b628eed376eceb59ae63031892569c2cef1e01bd2956d74753bcbbe4868c8eeb151cc7614c832ccd358a6b0da1b180c60298044bdcbdf7aab8774571f7fe11d78be1933b62f13496abebb3e03e1bd02ea66919d72b9a9eb568b9d5755194c61ac326c4f30f77be5e30be5e69f51e508f403263c295080912d43cc01092fb6d02cb084d36b8328431d6662cb8260b83b47e9b704d1c07711c450df0cdf9a8a451344ac210e6faade381cbd4756995754d24eeb3e3349f68e3041d317a788adeb5b9cf873b43707bc2f770ef28cd6ae1bcb20772143de9cab0e05e59cf940ca125af3ca765b877c58d6bc251b0e6249a8b6400d7c57035a6348cc1d3a334acc1b71274edc9d603cb471726711211f75bc7f5ee117c8dabc23d7a7f2cb8cf4574b85ecc92a1248ed3289a274246aa2143922b863409e3fe581574654bb6bb0435331eb8d01fd703f745526f1538202002421c9be3034203486b04645f00ce89e4b617081436b001011908178f1213fba420c310fa1ccdd04933183cc02ca12f2da6326611b9fdaa7d3d958092017e066672f0f38d6623f6e03317b8278668067c23e587afe41a81fb6c328fb4505dc98b95851e4c387285f2a102efc5c229288dc3760454d1770b72d1c36f6813b0d0307b200b87e5e896dda614');
INSERT INTO public.decisions VALUES (5, 5, 1798804097041623, '\x28b52ffd60db02dd0f00e6df5d23204d550730ca4c30e8e295442ff984a4af12760469609cbfe5db23690c35810404332252005500520011c1e1de28761538e55e99ee53bf18a649348d82b843dbb3bfce74213680219d66657af70818a1297ddd81e6dd2937e884f8ba0272285ac2124b734ce25a43682ca0b180e560c7dd7bbf14f79622eede5301cd39f4ab6278e58e58bcc6b2f4f516dc6b03ee028296f15539509c164d57fa5a1a93b0a6b50ab99e72e7af4aced84ba7de832812506654b91421e181cd03fc40b9e326309db0b2419d055f2cc13a6e02439301470191b22c4c82202cc15cc785787239fa523469fa3a10f7da13aacfd9094988e93c869cf8d5dc2be5ce506e571929f79e4f9556d62ff6243b4e7cbe1816dca5e955ca524ef48b2bb40cf796b8f1c51ccac11a160055c550250aa328180c3da5419243c67de0d7d7dd1d191b5f0a77279e5a70af8be9f0553153c6d12809d2348cc2bc083aa3960c294b2cc1208bfb9b24f8c5136df70736339e5c78aa7a72a3f3f44a0d32d61a0333202042021d393ed82070cfc420b51773b2f46d03102837a0106814a06108fa3c2c0823015fbbfa7231a53179eced50eda3a9c4910c7033e88a031b6b341b7107ca5d5036315ff6ca0c5fcd3502f7d464de67a1bace8b210bbd33e1c8158a4305df3bf529c28dafe0085031470b7211bf7238d1a284f44884f4e0eb460c8aeb52');
INSERT INTO public.decisions VALUES (6, 6, 1798804097063118, '\x28b52ffd604d036d110086e16124308b380745686db1d0a4198b1d2add64ab3e5dc647c541c91752ef46c41e50d010064b085400560058009bc0d064c0d14370b8377a3d054ee927cb7de6174b30b650f4d076ecafb3dcc822d8c9294e96d73fb80745e9eb0e14af970c9131f27585a53565c1128ca64b80b686d018a231042361c9f5bd5f0b7d4b1177efa95333254338c92f9ed03ef42d31e48be927f783a371e457d580d681bf9ac7353fbea09f10b70e08dac75745e967cb95a6e3794acf5f158caf574ebd07d12390fc98702542c2e39a07d84172bf4d6019dd6483190bfa050c6b9065a92d018c69cd81dee468e03ee7e995588201be395fc4601a63188ba4df461ab81c7db5c6124c19e05b3469fa4a14fdec08cdc6d908c14874be9a7e527a76707bc247e93b3e535a38bf5803d971def3d558d04b010055d5a894a6605af260a851144c4be0dbc77d4d5e9ff40e7c902f46ef3c476cf8aa1a15935162f9d5ee392ca5530bfac92c1f09a308501866512ccd838c11478a86ec244b2cb1280c7d3349ee8b27d9fa06ae3b552d892261014120200242201bbb034303ee630481ee8586dcdd1860046a1b1c82c080085eb4835b8e8db3f6fbf8f48d5947000edc5fc3160ac0802825631a1323b08d6b391ea07c014002e4bd6b03210d58e34c1d4d8d5a6a942896761f2909a992182f6fc446b88ef52e9656be5c4ce55e4c8eb179c02a4e09a56a95ebe1152ad071183a43df53645e4768e6a933012dacf10259c42f398c6e512a3d2ec271667341721302da9614');
INSERT INTO public.decisions VALUES (7, 7, 1798804097348602, '\x28b52ffd60f7031d140086a77123206b5807739833db6c15e28d9f04229147586740c0049c6b0ffcbb07ab4005182060d165006700670004570aa320ec4646b872cb21ef2d097c47524137e201d4971bf1da803fe06d575ed8abd634842d26818ff8ce7bf5aeec60443f559ab6ebe11f9e184d7a75289a87afcda8d371f584b618a72448c3a0532063076c21d842346db5c35fbe6ae02f6df4bdfc478bcb54ddd284037157a719b8ce6baf006f190f27a28815579363de5acc258d41519412576e71995e358876f010cf483a26742bd32bc7bce5984bda63c882b74fdb3fe0fb6a92335eaed26583461ca8adb092eb01c2e2b92dd00eb56f6484aef3b15d70b59065670b59f0b9ad689853d67324478841466b632361d8d292d66e648723b91b578c41468651e9aa25f0f6cec83278fb80ef47f2b5323ee0ef5c58cad25e2d473604c5c5d582023c951c5b5b4aa95eb58d58017f6933ae5c5bda7a8b41a85e4d0bb77d1f120e839b3a0100d3b4302d2f51141d39c9f2586332f2e2b9628d5d2d2f51da82fa46765c1d1e929171b5183c1413b3e16a5a98569db4eb7d22d495fea1006fbbaba2bd4549de738b731eea6c7463b9b29fda74212e69e01d893e572dd50bfffc31b1a7308d69168bd8a1df4ad87a014ba84191310c1185c666666141a5580d2002421c1bdb031120404a99534692946b07b0e046a51631072ff82ae0e638b8006431d94c52374ba2bee4c6594f7613ae3d1657fc35b4125dfff6e64227998e39ac3a07264d947231366d331e61e8dcf523dfcd151737132a56292c7f59eb24428b04c9983127663707435a394e4cab142c48276a187b8552b453897906feea57fb0d3b18ee41b9b29528250af2d20f6c0d39d3ae9b5a7ec0e3ee40e792f775eaa0c8d9d7405a56c755');
INSERT INTO public.farm VALUES ('54c137755725833d', 0, 0, 0);
INSERT INTO public.jobs VALUES (1, 1, 1, 'make', 'build', NULL, NULL, 'succeeded', 0, 1798804096522267, 1798804096642466, 1, 1, NULL, '{"outputs":[{"path":"out","digest":"9ccbd3f1b19a1cdfd8d7c6ae48e9e822e2345f5be1a6187b19e41486c6941004","bytes":5}]}', '[]', '{"name":"make","package":"make","requirements":{"ability":"commands","cores":1},"memory_bytes":0,"retries":0,"work":{"command":{"argv":["sh","-c","echo made > out; echo said"],"outputs":["out"]}}}');
INSERT INTO public.jobs VALUES (2, 1, 1, 'fail', 'build', NULL, NULL, 'failed', 0, 1798804096642466, 1798804096660915, 1, 1, 1, '{"failures":1,"failed_on":[1],"message":"exited with status 2","released_by":1}', '[1]', '{"name":"fail","package":"fail","requirements":{"ability":"commands","cores":1},"memory_bytes":0,"retries":0,"work":{"command":{"argv":["sh","-c","exit 2"]}}}');
INSERT INTO public.jobs VALUES (3, 1, 1, 'skip', 'build', NULL, NULL, 'skipped', 0, NULL, 1798804096660915, 0, NULL, NULL, '{"message":"it depends on fail (job 2), which failed"}', '[2]', '{"name":"skip","package":"skip","requirements":{"ability":"commands","cores":1},"memory_bytes":0,"retries":0,"work":{"command":{"argv":["sh","-c","true"]}}}');
INSERT INTO public.jobs VALUES (6, 3, 2, 'running', 'build', NULL, NULL, 'running', 0, 1798804097041623, NULL, 1, 1, NULL, '{}', '[]', '{"name":"running","package":"running","requirements":{"ability":"commands","cores":1},"memory_bytes":0,"retries":0,"work":{"command":{"argv":["sh","-c","sleep 100"]}}}');
INSERT INTO public.jobs VALUES (4, 2, 2, 'place', 'build', 'dpny69k6r69hyg02v9qy9nqp1v334il6-place.drv', 'x86_64-linux', 'succeeded', 0, 1798804096780252, 1798804096841623, 1, 1, NULL, '{"produced":{"outputs":{"/nix/store/9i1x0p3jd45y6ciyj95yjy5g95aah92m-place":128}},"indirect":true}', '[]', '{"name":"place","package":"place","requirements":{"ability":"builds","system":"x86_64-linux","cores":1},"memory_bytes":0,"timeout":36000.0,"retries":0,"work":{"derivation":{"derivation":"/nix/store/dpny69k6r69hyg02v9qy9nqp1v334il6-place.drv","outputs":{"out":"/nix/store/9i1x0p3jd45y6ciyj95yjy5g95aah92m-place"},"max_silence":7200.0}}}');
INSERT INTO public.jobs VALUES (5, 2, 2, 'hello', 'build', '26nkmsc1dfvsjsqnckyyby36287m97mq-hello.drv', 'x86_64-linux', 'succeeded', 0, 1798804096841623, 1798804096911065, 1, 1, 4, '{"produced":{"outputs":{"/nix/store/av121qp2vf75h3b7k8vmnlhfiip0pxi1-hello":136}},"released_by":4}', '[4]', '{"name":"hello","package":"hello","requirements":{"ability":"builds","system":"x86_64-linux","cores":1},"memory_bytes":0,"timeout":36000.0,"retries":0,"work":{"derivation":{"derivation":"/nix/store/26nkmsc1dfvsjsqnckyyby36287m97mq-hello.drv","outputs":{"out":"/nix/store/av121qp2vf75h3b7k8vmnlhfiip0pxi1-hello"},"inputs":["/nix/store/9i1x0p3jd45y6ciyj95yjy5g95aah92m-place"],"max_silence":7200.0}}}');
INSERT INTO public.jobs VALUES (7, 3, 2, 'blocked', 'build', NULL, NULL, 'blocked', 0, NULL, NULL, 0, NULL, NULL, '{}', '[6]', '{"name":"blocked","package":"blocked","requirements":{"ability":"commands","cores":1},"memory_bytes":0,"retries":0,"work":{"command":{"argv":["sh","-c","true"]}}}');
INSERT INTO public.jobs VALUES (8, 3, 2, 'queued', 'build', NULL, NULL, 'queued', 0, 1798804097041623, NULL, 0, NULL, NULL, '{}', '[]', '{"name":"queued","package":"queued","requirements":{"ability":"commands","features":["gpu"],"cores":1},"memory_bytes":0,"retries":0,"work":{"command":{"argv":["sh","-c","true"]}}}');
INSERT INTO public.jobs VALUES (9, 4, 1, 'evaluate', 'evaluation', NULL, NULL, 'succeeded', 0, 1798804097063118, 1798804097336970, 1, 1, NULL, '{"produced":{"source":{"locked":"path:/nix/store/gl44zisc7plg09p6vlicivlc995d5wh3-source?narHash=sha256-HcnRYSpvaRChTDz4jVsha0dTsnQIgV6A0B9b3EZN2lA%3D","paths":["/nix/store/gl44zisc7plg09p6vlicivlc995d5wh3-source","/nix/store/kdymspylw8fgxa5m6y5hx66fd6x71bx1-source"]}}}', '[]', '{"name":"evaluate","package":"ci","requirements":{"ability":"fetches","cores":1},"memory_bytes":0,"timeout":3600.0,"retries":0,"work":{"evaluation":{"fetch":{"flake":"path:/srv/flakes/site","allowed_paths":["/srv/flakes"]},"patterns":["checks.*"],"attribute_timeout":600.0,"evaluator_bytes":4294967296}}}');
INSERT INTO public.jobs VALUES (10, 4, 1, 'page', 'build', 'cp74madpxj2xp93ygn501s0bmwb0qazf-page.drv', 'x86_64-linux', 'succeeded', 0, 1798804097324207, 1798804097416092, 1, 1, NULL, '{"produced":{"outputs":{"/nix/store/fhv74r91xx0s2hy828ndllv5v1hnp6k0-page":120}}}', '[]', '{"name":"page","package":"page","requirements":{"ability":"builds","system":"x86_64-linux","cores":1},"memory_bytes":0,"timeout":36000.0,"retries":0,"work":{"derivation":{"derivation":"/nix/store/cp74madpxj2xp93ygn501s0bmwb0qazf-page.drv","outputs":{"out":"/nix/store/fhv74r91xx0s2hy828ndllv5v1hnp6k0-page"},"inputs":["/nix/store/87lww3zbi26hv8176pp1z284dhzrnbpp-tool"],"max_silence":7200.0}}}');
INSERT INTO public.leader VALUES (1, NULL);
INSERT INTO public.paths VALUES ('dpny69k6r69hyg02v9qy9nqp1v334il6', '{"path":"/nix/store/dpny69k6r69hyg02v9qy9nqp1v334il6-place.drv","nar_hash":"6305c317be5c666467147aa3e3692b6ed0e4230fa891b65af08c6457bb60fe98","nar_bytes":376,"ca":"text:sha256:1mwj68yfd3xmvjkyzi00yppn3l7alv71q8cjxagikg6sdwb2vxlg"}', '25c06dd1fcfd7c5f2a6b92914e731ca5a19b68f00dcf9186f7a11c8787a5ae04', 231, '{"path":"/nix/store/dpny69k6r69hyg02v9qy9nqp1v334il6-place.drv","outputs":{"out":"/nix/store/9i1x0p3jd45y6ciyj95yjy5g95aah92m-place"},"system":"x86_64-linux","package":"place","allows_substitutes":true,"hash_modulo":"8ff62d166fdabc199fea92211ccea6ead061eff500c4efa7dcb58fe63c3292d7"}', '\x28b52ffd607800ed0600720e2e22306b9d0300839203fb267a74d1b55e57438119dc8e0d37edf805869830907a455353b66d9b9929d8a395d39cbe9429bb7ea306bf94c565408f5a7c39aab8a42402240189626340f69188f4b8bdde6d7247ff4c0a7c0be5fa8a820f4a12cc028350dd5105fbf5d7af6bd023890c9aa7b5a5692cd33197c6319f63e69260380e1e0515e235ca46494e4af5a072bda4a42f676dc38bab7098245c0925e7836383a8c6460bd8f63ea6748097016c23926d788f8b2da91ef4400d00129b8d9475fe2c3b180ed805acec30fa8d44c8070c040602038381811106d006', NULL, 0);
INSERT INTO public.paths VALUES ('26nkmsc1dfvsjsqnckyyby36287m97mq', '{"path":"/nix/store/26nkmsc1dfvsjsqnckyyby36287m97mq-hello.drv","nar_hash":"cbdd9c09ac9b3983031b15b1824b55ab3050b238f4ed98ee9d4f57c71648bad7","nar_bytes":592,"references":["/nix/store/dpny69k6r69hyg02v9qy9nqp1v334il6-place.drv"],"ca":"text:sha256:1cgqkw9ld3g1kjnb8dsqhfb7lspslqm7nqafl3c0xflh5jrkz3zb"}', '62098924f671f33a0343588c5b3d2b61d897704a96a4ee236fd79f7eca8df7a0', 359, '{"path":"/nix/store/26nkmsc1dfvsjsqnckyyby36287m97mq-hello.drv","outputs":{"out":"/nix/store/av121qp2vf75h3b7k8vmnlhfiip0pxi1-hello"},"inputs":{"/nix/store/dpny69k6r69hyg02v9qy9nqp1v334il6-place.drv":["out"]},"system":"x86_64-linux","package":"hello","allows_substitutes":true,"hash_modulo":"2764b2a07d99cfc977d479b35f714c5f27cad4a0407dacf0d158935c490138e8"}', '\x28b52ffd605001ed0a007695482e70277103fcffffffffff3f7a52b2f2bb4b36bedcff43ec5270fe5886ea9504ac3d49df34291325faff40b2854e013b003d003c008b44493044fed68a422e4911775e59d50dc7782cef23584055f42b5aa31ed0174e2bf1b7057477bfcd550768a3017477723c9631baf0b8246d0201f84a053e82d31ecd948665c1895dd097170f2b85448eafb94dc26b32b592e138a8b93b77e775ce8f47222f5bb05222e2a413464838382c91394060c50610322fc16445669e22cba8c98c41522cb67025f2b1049512fceb0fab317a771efde18ef34821541e10777e5954cec3d02868102e7790e3a00639ce03dddddddd1ad47cfa8aca941baeb9e6ce7f82d40dd7ee4b535a07a74f6555037680f963c0a67a11accef909a801c6eec124f8973efe4cca8b0115002ba4183fdbf90feec1478bbdd3cc60eca5285a2accbd40e26084110930dedd61b000bb4a13048f44c8070c040602038381811106d006', NULL, 0);
INSERT INTO public.paths VALUES ('9i1x0p3jd45y6ciyj95yjy5g95aah92m', '{"path":"/nix/store/9i1x0p3jd45y6ciyj95yjy5g95aah92m-place","nar_hash":"aa68c5d1cacffbfd27703c9b2dd87008393640946c7b31d0b706ad2a03e4ec3e","nar_bytes":128,"deriver":"/nix/store/dpny69k6r69hyg02v9qy9nqp1v334il6-place.drv"}', 'aee65b3ae4dc4645062fefec01f758ef03fc8cdbddc140cddb5283c9d394ee01', 86, NULL, '\x28b52ffd20806d0200a204101870653306225a166d06865f6cfeffffb52c5dbfd21f60760aff7fb2ba70149723db4e44fb72dfc31e566c242675e13fa1c01e8cac7e65e5e41a535c00f73602091400031821843016da', NULL, 0);
INSERT INTO public.paths VALUES ('av121qp2vf75h3b7k8vmnlhfiip0pxi1', '{"path":"/nix/store/av121qp2vf75h3b7k8vmnlhfiip0pxi1-hello","nar_hash":"ad9d48bc15c2f5a3aa03c32a8790d7afdf8386b775c2b5978cc22254b07d3795","nar_bytes":136,"deriver":"/nix/store/26nkmsc1dfvsjsqnckyyby36287m97mq-hello.drv"}', '13edc6f8f0461ea10acb91ea09a78e232389d7d7aad5bf56ee01da52007a6154', 103, NULL, '\x28b52ffd2088f502003205121a70c71a03013a24912e13a8b170f4c7550507b1efb41d2e3fb329ff3f33f234ad936ccf8bba4e742e012b8385b930aa8f3539422075e33f0587bd7899f81b9485c694266468f0240800c7601818080c040602038381811106d006', NULL, 0);
INSERT INTO public.paths VALUES ('gl44zisc7plg09p6vlicivlc995d5wh3', '{"path":"/nix/store/gl44zisc7plg09p6vlicivlc995d5wh3-source","nar_hash":"1dc9d1612a6f6910a14c3cf88d5b216b4753b27408815e80d01f5bdc464dda50","nar_bytes":2200,"ca":"fixed:r:sha256:0l6s9m3dqnqzs205x088fjr56ivb45dqvy1w9jhi0sbg59hx3j8x"}', '6da53b21feb057f3636fa4388ee0b870352b305a639a222de5a4fce0c81d2553', 963, NULL, '\x28b52ffd609807cd1d0006739b3b506b9a0e30333333333333333389a80931b6f84d96cfcafeb3bafd49126b9fdc374cd334645ea306ee60301891593738d322fa36cc1227198589768d009b007d00dc92738f73927398e47a971d26b9a9d44ad7a18978709aec12a87719721c47eed4005997c71b11748d30837aca13285c78c0b15c4153c28ef0a23c8e8112a2dec6087af35e38e0e392c6a7cfbe2e7dedb1b6b3a5b6dc4a80c62f5e1bca00a89510182821b5bc58713cd9525b44cbf0764519524d406bade925d30da23dda436b2d42a11dd0aaf0a3c040d906047fef67f5af16864b4070800810f1e0644e2b7ced8c228952de9e4e72912ff73c5916e32525a791f2227c1d4f5eeec930c9cdbe2e12ba2773138442614b46c6a4ae89855a141c804c2210a28ccd30d9a8c284028378b1054c8337e9a02258505c20a878d67492b3e69bf093ee7117110c8b48240289401254402a9ce4b41f83e74201c4028281a12041447294c20a522ba1e78b0e93dc5612ba47af9f519b97f27ea9564f041ee325cffb0a5afd2af4b5ff1bec51f4ad2484a66f251dfcbfa4d4ca4b1affdf4c7fd31a1b496aa0cbdbf8fb7cd635c2aa82970b27ec50fe6cf8d60ddeea947c7f247c1bcf52d9782a5ebbe1acd4db78b9613f0b60e0844b34120d94a19e727cbf5a7d09af3c55b9cfb15cfd994a815c994a3dadb5d65a731eb246e2fc8d03394e7689cef8aa4fd4cac7336a79fcf1a9577c19b8fbf52e6313d0f4dee5bfc11a091b09a58d4467d44bb5fad0b94fd74ba635fe289a5e459d4e764915f501390e03251465aadcd8849bee6419b5601310a552462d97341e9fdcbde0f238a61b801ab25a124e57e5ce2049e40b9a1ef98af151f861b02aadd5038097a871a93366864446a4202948d21870021132a2ea1268e3c11e6410912445a5f5bbce01104b35ce692769d92a57ad3dc6e08d205d915e8f38f81b5bba136cd0486d310feb95f97dc9856927113d51642a081b42934da341bb6dddd73d88a3ac0d090821019d317462a140dfdee460e45e1877e061bf9d30ce9fefe715025a0251b97c4f1318d56f4d9c5342c9b63b50dd28383a12a4868de72fddc207041cdbf073d0c581e1421821713c19287f60ba5c7cd33d49c498adb0892da4ebb324d77a8aee06394bec9a12641315bbc01760043e764b3b8c8f82939a632f026981ef2ff4d540f025e042e491bfeb8a2deae19b0cefdbf0f053535f6d1d9ddc955331fff0b760de8c35bff6905326f227f72a0d54ef2b67ff5988330d7d5bf419619d997996ff8e3796de2866a6d5f905d96b634e0ed8bd4cb2e3dab55f20e754c6a2a821158c65065007', NULL, 0);
INSERT INTO public.paths VALUES ('kdymspylw8fgxa5m6y5hx66fd6x71bx1', '{"path":"/nix/store/kdymspylw8fgxa5m6y5hx66fd6x71bx1-source","nar_hash":"e0b76f1da1b146bba50ce1cffe81d5a05fcad47d37f647b81ee76c14592b6dbd","nar_bytes":632,"ca":"fixed:r:sha256:1gbd5dci8v773sw4gxipgpaclpx0sn0zxkz11jjvnimil4fnzdz0"}', '7772dc7dd151530346d3be7affcb2ba396c2f0c1559faf10a3e2a3729813f394', 351, NULL, '\x28b52ffd607801ad0a0066554124306d9c038de886c99d5e6a08da52be0b6f353818c86a4fa4b2ba8844524406cdbc3312493b0036003500a71866436e189bc092fb2487654013e16272d08021fb22a0850d7901ac888cdd58ba660dacb51647915e8bd5588ab5d641c212ee697293c9c15510ee25088f8747c2a4670e71cfc83c6b27f981ee54e330ba5e0927b9f9c232425f3a72b2cd2f0c2d3c73862cf4e6f7e5e1cc674b514b316715756d2932bef07d7c1aebf5c5d8cafcc5d8cca128afce1cae8d137dc3994f47ee993e53810e42d13397dc3c2741fc044c2709060a4775a6d04dc86d1284c7d3e42e75d56b5ba82dd48e7156bd189b625ce1ed2e9337cb52afec6cc4ce46a7ce7c421a3fedd4a10b210033010077e0f2e8e2965e02da8c0ca270529cab0a37e3ab227d6eadfcc4396e04d89031346d87084e0227c1c9c4bc0000584a0cc81764078e59020037c500038381c0406060303030c200da', NULL, 0);
INSERT INTO public.paths VALUES ('sv699bv85cckkb3dk58dcdh6zk96qp4d', '{"path":"/nix/store/sv699bv85cckkb3dk58dcdh6zk96qp4d-tool.drv","nar_hash":"9e6f2198744575f1623e33cc3db48776838761fcdc6518349e0d28535cb4e8ed","nar_bytes":376,"ca":"text:sha256:14xlvlpzl2j4s7jizzm2lmvxx0h8qilzn0gw08a3wip2nz132d8m"}', 'f247c6a2f080f04c28a3d996c113b6b3bff6d9b793a26b194f173aa2197749e7', 230, '{"path":"/nix/store/sv699bv85cckkb3dk58dcdh6zk96qp4d-tool.drv","outputs":{"out":"/nix/store/87lww3zbi26hv8176pp1z284dhzrnbpp-tool"},"system":"x86_64-linux","package":"tool","allows_substitutes":true,"hash_modulo":"153531c2b7e2463e1402fc01fb69c40882de77a5a2fe1fe5d1440afa2fddb493"}', '\x28b52ffd607800e50600424e2d2140699d0301f529099740f720c9cde258d5f018b85da97a2add871cabcb737c8ba5b66dbbb939ed8a9d14833ad3a6edfa553cf04c9bdcc4731574d6a8f359458303e17831cee339a214edf5d1226ff41295400725d75f15740f392c0a0b73bd51a7fdfaeb5f8c13992608ca869438308686324d0b42612c693138a871b0583c0493ac8c934a2e0793eb6715cf1ab696939b10404db813c6c80496cfab16567ac0b677624c0b9819c0b682ace5a4483ec8e5a00b020e00129b6061db51b2ce1b6507b7413860959d45bf9108f98081c0406060303030c200da', NULL, 0);
INSERT INTO public.paths VALUES ('cp74madpxj2xp93ygn501s0bmwb0qazf', '{"path":"/nix/store/cp74madpxj2xp93ygn501s0bmwb0qazf-page.drv","nar_hash":"dd758afc0bae634d88253c37d0eb2bc211e7c46d4c2cc1225da79da3287be292","nar_bytes":496,"references":["/nix/store/sv699bv85cckkb3dk58dcdh6zk96qp4d-tool.drv"],"ca":"text:sha256:1fja4437bx50mjvfz73k6vzlzz9af44zx5m61df174r7xpi52j1x"}', '58f9d15e9340b1fd43a19ce88743dbab34532755935aaa4d1f8389a605302821', 322, '{"path":"/nix/store/cp74madpxj2xp93ygn501s0bmwb0qazf-page.drv","outputs":{"out":"/nix/store/fhv74r91xx0s2hy828ndllv5v1hnp6k0-page"},"inputs":{"/nix/store/sv699bv85cckkb3dk58dcdh6zk96qp4d-tool.drv":["out"]},"system":"x86_64-linux","package":"page","allows_substitutes":true,"hash_modulo":"8c42a0a1df258fb92f2b16337da002ffd52ff99ff5238c1e27c7b7cbaa874fc7"}', '\x28b52ffd60f000c50900f69341242069cc03647396645a2f86bb333bfba701848c39564166be89f67ede900002981d4ce2a436003900370009cd95b612ccdee4e1ebab7ae738ba6da6090d96be54df4af201cf10753168760177778a1fda03dc3980bb2b08ddb64a1942307b9d200c6688cd94c53aa52915d34c44d324490ab9a3a689db720e7cde3ffc874f1910461053c4b72a5bb1296a5eb9c8475d2c0486294d6616bb2e0472d7b8d8284b381cd442b683a66dcb489b10cd0f5fa2c83bf0ab955c1b250f1fbbaea510262a44893d7c1cf8bcc781bff32ca0aa4a2333eeeeeefedef3be41b5f5b0dec1e7e07bf8b401dd77f0653a297b45ef1c7868084ddb43abaa449b01c6d1cd599d8c5c3205e3b850021200cb5b8cb0750e923d216532d276bd1ce6e9e114a0bda22342fa211406081e89900f18080c0406060303230ca00d', NULL, 0);
INSERT INTO public.paths VALUES ('87lww3zbi26hv8176pp1z284dhzrnbpp', '{"path":"/nix/store/87lww3zbi26hv8176pp1z284dhzrnbpp-tool","nar_hash":"8bf04c7bc8aab172029f5426935db301f5dc02d2ea6a581e03fa7eca45f671d1","nar_bytes":120,"deriver":"/nix/store/sv699bv85cckkb3dk58dcdh6zk96qp4d-tool.drv","signatures":["up-1:bBcaVDvmCXQG5h+LQIxJ3nP0ntMMA01XO7EHZFRZn3w9nuG6M3iRyg5PFYBUDMNGDg6kGumkmwUtM3d97+cYDw=="]}', '', 0, NULL, NULL, '{"upstream":"http://127.0.0.1:35255","file":"nar/1w69hmlckfj8dmxqxg0j0n9xkwlhc7prnhj8l9jgypdbnn5pvd5w.nar.xz","compression":"xz"}', 0);
INSERT INTO public.paths VALUES ('fhv74r91xx0s2hy828ndllv5v1hnp6k0', '{"path":"/nix/store/fhv74r91xx0s2hy828ndllv5v1hnp6k0-page","nar_hash":"8bf04c7bc8aab172029f5426935db301f5dc02d2ea6a581e03fa7eca45f671d1","nar_bytes":120,"deriver":"/nix/store/cp74madpxj2xp93ygn501s0bmwb0qazf-page.drv"}', '0fa5bba881b3c3fd092234d18142eff6db4c2c7c7e3662aa9c08286bf1eee800', 92, NULL, '\x28b52ffd20789d020052440f1880d519038185cc7ff24f44769a81d9e8814379ddae3c4a01ff3f4230d5356ed46ce2a6aa87db3147c136fa4726b00b1f077f92f0598b6a97002b2f0208005328060c040602038181c1c0c008036803', NULL, 0);
INSERT INTO public.projects OVERRIDING SYSTEM VALUE VALUES (1, 'site');
INSERT INTO public.projects OVERRIDING SYSTEM VALUE VALUES (2, 'default');
INSERT INTO public.reservations VALUES (1, 0, '{"id":1,"project":1,"project_name":"site","worker":null,"resource":["licence",1],"until":"2099-01-01T00:00:00.000000Z","ended":false}');
INSERT INTO public.rollups VALUES ('project', 60, 1798804080000000, 1, 0, '', 4, 0.12897, 0.09728, 1, 0.375415, 0.18410594300000002, 10886159.396863999, 3, 1, 0, 0, 0, 0, 0, 0, 0);
INSERT INTO public.rollups VALUES ('project', 900, 1798803900000000, 1, 0, '', 4, 0.12897, 0.09728, 1, 0.375415, 0.18410594300000002, 10886159.396863999, 3, 1, 0, 0, 0, 0, 0, 0, 0);
INSERT INTO public.rollups VALUES ('project', 7200, 1798797600000000, 1, 0, '', 4, 0.12897, 0.09728, 1, 0.375415, 0.18410594300000002, 10886159.396863999, 3, 1, 0, 0, 0, 0, 0, 0, 0);
INSERT INTO public.rollups VALUES ('project', 86400, 1798761600000000, 1, 0, '', 4, 0.12897, 0.09728, 1, 0.375415, 0.18410594300000002, 10886159.396863999, 3, 1, 0, 0, 0, 0, 0, 0, 0);
INSERT INTO public.rollups VALUES ('worker', 86400, 1798761600000000, 1, 1, '', 0, 0, 0, 1, 0.375415, 0.18410594300000002, 10886159.396863999, 3, 1, 0, 0, 0, 0, 0, 0, 0);
INSERT INTO public.rollups VALUES ('task', 86400, 1798761600000000, 1, 0, 'nightly', 0, 0, 0, 1, 0.034073, 0.003012021, 582300.053504, 1, 1, 0, 0, 0, 0, 0, 0, 0);
INSERT INTO public.rollups VALUES ('project', 60, 1798804080000000, 2, 0, '', 3, 0.029376, 0.029376, 0, 0.101437, 0.022562242999999992, 474482.34393599996, 2, 0, 0, 0, 0, 0, 0, 0, 0);
INSERT INTO public.rollups VALUES ('project', 900, 1798803900000000, 2, 0, '', 3, 0.029376, 0.029376, 0, 0.101437, 0.022562242999999992, 474482.34393599996, 2, 0, 0, 0, 0, 0, 0, 0, 0);
INSERT INTO public.rollups VALUES ('project', 7200, 1798797600000000, 2, 0, '', 3, 0.029376, 0.029376, 0, 0.101437, 0.022562242999999992, 474482.34393599996, 2, 0, 0, 0, 0, 0, 0, 0, 0);
INSERT INTO public.rollups VALUES ('project', 86400, 1798761600000000, 2, 0, '', 3, 0.029376, 0.029376, 0, 0.101437, 0.022562242999999992, 474482.34393599996, 2, 0, 0, 0, 0, 0, 0, 0, 0);
INSERT INTO public.rollups VALUES ('worker', 86400, 1798761600000000, 2, 1, '', 0, 0, 0, 0, 0.101437, 0.022562242999999992, 474482.34393599996, 2, 0, 0, 0, 0, 0, 0, 0, 0);
INSERT INTO public.rollups VALUES ('task', 86400, 1798761600000000, 1, 0, 'ci', 0, 0, 0, 0, 0.341342, 0.18109392200000002, 10303859.34336, 2, 0, 0, 0, 0, 0, 0, 0, 0);
INSERT INTO public.runs VALUES (1, 1, 'nightly', 'admin', 1798804096522267, '{"build_request":false,"attached":false,"fail_fast":false,"timeout":null,"max_silence":null}', 0, 0, 'failed', 0, 0, 0, '{"sponsor":{"token":1}}', 1798804096660915, '{"blocked":0,"queued":0,"running":0,"succeeded":1,"failed":1,"skipped":1,"cancelled":0}', '17e4bb5511ef128f517bcfbe15ebfbde074e228442d965bf1fc0cbdcbf2d3dcd', 'ea5c7ec3ae60eebab0bc1fed870d8cd05a47dbc2e94dff6d65908fc965e9b811');
INSERT INTO public.runs VALUES (4, 1, 'ci', 'admin', 1798804097063118, '{"build_request":false,"attached":false,"fail_fast":false,"timeout":null,"max_silence":null}', 1, 0, 'succeeded', 0, 0, 0, '{"sponsor":{"token":1}}', 1798804097416092, '{"blocked":0,"queued":0,"running":0,"succeeded":2,"failed":0,"skipped":0,"cancelled":0}', '1eec3b87ff54018eeba2e8753401b8bdf7a42bdbd81cde4e8225571e80d3e1f7', '1e304e690ff8daa8342202b14059b56c45943d0178aa6cc65013c6942ab7cb7f');
INSERT INTO public.runs VALUES (2, 2, NULL, 'admin', 1798804096780252, '{"build_request":true,"attached":true,"fail_fast":true,"timeout":null,"max_silence":null}', 0, 0, 'succeeded', 0, 0, 0, '{"sponsor":{"token":1}}', 1798804096911065, '{"blocked":0,"queued":0,"running":0,"succeeded":2,"failed":0,"skipped":0,"cancelled":0}', '14303f77795debddf5960a5ede8adedbf4ae619d94d26fa7275ca8e71c2a15a0', 'a45ca8814707a752275d2066360b7ef84e700f0753f7a5e87e9292810a6fbff7');
INSERT INTO public.runs VALUES (3, 2, NULL, 'admin', 1798804097041623, '{"build_request":false,"attached":false,"fail_fast":false,"timeout":null,"max_silence":null}', 0, 0, 'running', 0, 0, 0, '{"sponsor":{"token":1}}', NULL, '{"blocked":1,"queued":1,"running":1,"succeeded":0,"failed":0,"skipped":0,"cancelled":0}', '3e337cdf9d4e04137714c3f988be2397cf6d0a52e80935fa996fcdc91c186744', 'e0dad5341b03706626b5b65f1e21cb242e5f1170e79c95d5125c1c2c778b15ba');
INSERT INTO public.settings VALUES ('effort.budget', '0.5');
INSERT INTO public.settings VALUES ('resources.licence', '2');
INSERT INTO public.targets OVERRIDING SYSTEM VALUE VALUES (1, 2, 'hello', '"/nix/store/26nkmsc1dfvsjsqnckyyby36287m97mq-hello.drv"', '{"out":"/nix/store/av121qp2vf75h3b7k8vmnlhfiip0pxi1-hello"}', 5, NULL);
INSERT INTO public.targets OVERRIDING SYSTEM VALUE VALUES (2, 4, 'checks.mac', 'null', '{}', NULL, 'it is for aarch64-darwin, and the task is for i686-linux, x86_64-linux, x86_64-v1-linux, x86_64-v2-linux, x86_64-v3-linux');
INSERT INTO public.targets OVERRIDING SYSTEM VALUE VALUES (3, 4, 'checks.page', '"/nix/store/cp74madpxj2xp93ygn501s0bmwb0qazf-page.drv"', '{"out":"/nix/store/fhv74r91xx0s2hy828ndllv5v1hnp6k0-page"}', 10, NULL);
INSERT INTO public.tokens OVERRIDING SYSTEM VALUE VALUES (1, '881e08fe936052ed6c5789a348f00729799f53c82531e85be0215f856148e74b', 'admin', 'superuser', '[]', 1, 1798804096466464, NULL);
INSERT INTO public.tokens OVERRIDING SYSTEM VALUE VALUES (2, 'b5ff9c1652cbd89bd81b154397db1963807be94c84560dc5ee1c3b5bd1f676f7', 'worker', 'worker', '[]', 0, 1798804096469922, NULL);
INSERT INTO public.tokens OVERRIDING SYSTEM VALUE VALUES (3, '59fda61cb8176ded4a290e93b2002a6f687a85cf7ee06117abb1a38e0d863e46', 'dashboard', 'viewer', '[]', 0, 1798804096975692, 4952404096975692);
INSERT INTO public.users OVERRIDING SYSTEM VALUE VALUES (1, 'ann', 'member', '["site"]', 1798804096959823, 1798804096959823, '$argon2id$v=19$m=19456,t=2,p=1$W47Xg4rDBBZWYulzvPzhfQ$F65xJNLXnKoB2YlIp087lTvXgyllFHB9Y0n0IHR9w5w');
INSERT INTO public.workers VALUES (1, 'old', '{"name":"old","ledger":"11c47abfc72e9fea7159ae8a1016fb74","version":"0.1.0","slots":2,"systems":["x86_64-linux","i686-linux","x86_64-v1-linux","x86_64-v2-linux","x86_64-v3-linux"],"features":["benchmark","big-parallel","kvm","nixos-test"],"mandatory_features":[],"runs_commands":true,"nix":"2.8.0","can_fetch":true,"cpu_score":738.0}', 8589934592, 1798804096619547, '{"admission":"active","note":null,"projects":{},"resources":{},"doubts":[],"last_grant":[1,1],"process":[1,2863922364]}');
SELECT pg_catalog.setval('public.audit_id_seq', 12, true);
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
ALTER TABLE ONLY public.decisions
    ADD CONSTRAINT decisions_pkey PRIMARY KEY (first_attempt);
ALTER TABLE ONLY public.holdings
    ADD CONSTRAINT holdings_pkey PRIMARY KEY (shelf, name);
ALTER TABLE ONLY public.jobs
    ADD CONSTRAINT jobs_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.notices
    ADD CONSTRAINT notices_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.passes
    ADD CONSTRAINT passes_pkey PRIMARY KEY (hash);
ALTER TABLE ONLY public.paths
    ADD CONSTRAINT paths_pkey PRIMARY KEY (hash);
ALTER TABLE ONLY public.projects
    ADD CONSTRAINT projects_name_key UNIQUE (name);
ALTER TABLE ONLY public.projects
    ADD CONSTRAINT projects_pkey PRIMARY KEY (id);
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
CREATE INDEX audit_by_actor ON public.audit USING btree (actor, id);
CREATE INDEX audit_by_subject ON public.audit USING btree (subject, id);
CREATE UNIQUE INDEX credentials_in_force ON public.credentials USING btree (worker) WHERE (removed = 0);
CREATE INDEX decisions_by_time ON public.decisions USING btree (made_at);
CREATE INDEX holdings_by_use ON public.holdings USING btree (shelf, used_at, bytes);
CREATE INDEX jobs_by_derivation ON public.jobs USING btree (derivation, id) WHERE (derivation IS NOT NULL);
CREATE INDEX jobs_by_run ON public.jobs USING btree (run, id);
CREATE INDEX jobs_by_state ON public.jobs USING btree (state, project, ((id + 0)));
CREATE INDEX notices_by_time ON public.notices USING btree (channel, due_at);
CREATE INDEX passes_by_expiry ON public.passes USING btree (expires_at);
CREATE INDEX passes_by_holder ON public.passes USING btree (holder);
CREATE INDEX paths_wanted ON public.paths USING btree (hash) WHERE (wanted = 1);
CREATE INDEX runs_by_request ON public.runs USING btree (request_key) WHERE (request_key IS NOT NULL);
CREATE INDEX runs_by_state ON public.runs USING btree (state, project, ((id + 0)));
CREATE INDEX runs_hidden ON public.runs USING btree (id) WHERE (hidden = 1);
CREATE INDEX runs_triggered ON public.runs USING btree (project, task, id) WHERE (triggered = 1);
CREATE INDEX shared_jobs_by_job ON public.shared_jobs USING btree (job);
CREATE INDEX shared_jobs_by_project ON public.shared_jobs USING btree (project, job);
CREATE INDEX targets_by_run ON public.targets USING btree (run, id);
