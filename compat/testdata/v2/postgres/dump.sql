CREATE TABLE levee_audit (
    id bigint NOT NULL,
    at bigint NOT NULL,
    principal text NOT NULL,
    action text NOT NULL,
    kind text NOT NULL,
    object text NOT NULL,
    object_id text NOT NULL,
    allowed integer NOT NULL,
    detail text NOT NULL,
    error text NOT NULL,
    via text NOT NULL
);
ALTER TABLE levee_audit ALTER COLUMN id ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME levee_audit_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);
CREATE TABLE levee_grants (
    object_id text NOT NULL,
    principal_id text NOT NULL,
    privilege text NOT NULL,
    grantor text NOT NULL
);
CREATE TABLE levee_lineage_links (
    id bigint NOT NULL,
    source text NOT NULL,
    target text NOT NULL,
    pairs text NOT NULL
);
ALTER TABLE levee_lineage_links ALTER COLUMN id ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME levee_lineage_links_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);
CREATE TABLE levee_lineage_nodes (
    id text NOT NULL,
    object_id text,
    path text NOT NULL,
    detail text NOT NULL
);
CREATE TABLE levee_lineage_runs (
    link_id bigint NOT NULL,
    principal_id text NOT NULL,
    signature text NOT NULL,
    at bigint NOT NULL,
    id text NOT NULL,
    principal text NOT NULL,
    job text NOT NULL,
    pairs text NOT NULL,
    statement text NOT NULL
);
CREATE TABLE levee_members (
    member_id text NOT NULL,
    group_id text NOT NULL
);
CREATE TABLE levee_objects (
    id text NOT NULL,
    kind text NOT NULL,
    parent_id text NOT NULL,
    namespace text NOT NULL,
    name text NOT NULL COLLATE pg_catalog."C",
    owner_id text NOT NULL,
    state text NOT NULL,
    expires_at bigint NOT NULL,
    path text NOT NULL COLLATE pg_catalog."C",
    detail text NOT NULL
);
CREATE TABLE levee_principals (
    id text NOT NULL,
    name_key text NOT NULL COLLATE pg_catalog."C",
    name text NOT NULL,
    kind text NOT NULL,
    created_at bigint NOT NULL
);
CREATE TABLE levee_state (
    version integer NOT NULL,
    generation bigint NOT NULL
);
CREATE TABLE levee_tokens (
    id text NOT NULL COLLATE pg_catalog."C",
    hash text NOT NULL,
    principal_id text NOT NULL,
    comment text NOT NULL,
    created_at bigint NOT NULL,
    created_by text NOT NULL,
    expires_at bigint NOT NULL
);
CREATE TABLE levee_view_names (
    view_id text NOT NULL,
    namespace text NOT NULL,
    name text NOT NULL COLLATE pg_catalog."C",
    object_id text NOT NULL,
    owner_id text NOT NULL
);
INSERT INTO levee_audit OVERRIDING SYSTEM VALUE VALUES (1, 1798905604591564, 'admin', 'SET RECOVERY PERIOD', 'METASTORE', '', 'b5f23572-ffa5-4be9-a6cc-115d5a2bd157', 1, '876000h0m0s', '', '');
INSERT INTO levee_audit OVERRIDING SYSTEM VALUE VALUES (2, 1798905604593802, 'admin', 'CREATE USER', 'METASTORE', '', '', 1, 'analyst', '', '');
INSERT INTO levee_audit OVERRIDING SYSTEM VALUE VALUES (3, 1798905604594673, 'admin', 'LIST PRINCIPALS', 'METASTORE', '', '', 1, '', '', '');
INSERT INTO levee_audit OVERRIDING SYSTEM VALUE VALUES (4, 1798905604596988, 'admin', 'CREATE GROUP', 'METASTORE', '', '', 1, 'analysts', '', '');
INSERT INTO levee_audit OVERRIDING SYSTEM VALUE VALUES (5, 1798905604597879, 'admin', 'ADD MEMBER', 'METASTORE', '', '', 1, '"analyst" in "analysts"', '', '');
INSERT INTO levee_audit OVERRIDING SYSTEM VALUE VALUES (6, 1798905604598968, 'admin', 'LIST PRINCIPALS', 'METASTORE', '', '', 1, '', '', '');
INSERT INTO levee_audit OVERRIDING SYSTEM VALUE VALUES (7, 1798905604599564, 'admin', 'CREATE GROUP', 'METASTORE', '', '', 1, 'staff', '', '');
INSERT INTO levee_audit OVERRIDING SYSTEM VALUE VALUES (8, 1798905604600337, 'admin', 'ADD MEMBER', 'METASTORE', '', '', 1, '"analysts" in "staff"', '', '');
INSERT INTO levee_audit OVERRIDING SYSTEM VALUE VALUES (9, 1798905604601674, 'admin', 'CREATE', 'STORAGE CREDENTIAL', 'lake', '8275e83c-e761-4b8e-9220-29bbaaa50b98', 1, '', '', '');
INSERT INTO levee_audit OVERRIDING SYSTEM VALUE VALUES (10, 1798905604603027, 'admin', 'CREATE', 'EXTERNAL LOCATION', 'landing', '75b3ed45-ad18-44a8-8ffc-0fb0b817ffb9', 1, 's3://landing/orders', '', '');
INSERT INTO levee_audit OVERRIDING SYSTEM VALUE VALUES (11, 1798905604605367, 'admin', 'CREATE', 'CATALOG', 'shop', '8f605255-a9b6-4933-8446-39c66c058a3e', 1, '', '', '');
INSERT INTO levee_audit OVERRIDING SYSTEM VALUE VALUES (12, 1798905604606512, 'admin', 'CREATE', 'SCHEMA', 'shop.sales', 'a5b90961-a287-4dff-83c1-9920502c880a', 1, '', '', '');
INSERT INTO levee_audit OVERRIDING SYSTEM VALUE VALUES (13, 1798905604607536, 'admin', 'DESCRIBE', 'SCHEMA', 'shop.sales', 'a5b90961-a287-4dff-83c1-9920502c880a', 1, '', '', '');
INSERT INTO levee_audit OVERRIDING SYSTEM VALUE VALUES (14, 1798905604608826, 'admin', 'STAGE', 'TABLE', 'shop.sales.orders', '3f95f228-fc4b-4d5b-9d8e-d5f145a0c835', 1, '', '', '');
INSERT INTO levee_audit OVERRIDING SYSTEM VALUE VALUES (15, 1798905604610019, 'admin', 'READ', 'TABLE', 'shop.sales.orders', '3f95f228-fc4b-4d5b-9d8e-d5f145a0c835', 1, 's3://lake/managed/b5f23572-ffa5-4be9-a6cc-115d5a2bd157/tables/3f95f228-fc4b-4d5b-9d8e-d5f145a0c835', '', '');
INSERT INTO levee_audit OVERRIDING SYSTEM VALUE VALUES (16, 1798905604611353, 'admin', 'WRITE', 'TABLE', 'shop.sales.orders', '3f95f228-fc4b-4d5b-9d8e-d5f145a0c835', 1, 's3://lake/managed/b5f23572-ffa5-4be9-a6cc-115d5a2bd157/tables/3f95f228-fc4b-4d5b-9d8e-d5f145a0c835', '', '');
INSERT INTO levee_audit OVERRIDING SYSTEM VALUE VALUES (17, 1798905604611874, 'admin', 'READ', 'TABLE', 'shop.sales.orders', '3f95f228-fc4b-4d5b-9d8e-d5f145a0c835', 1, 's3://lake/managed/b5f23572-ffa5-4be9-a6cc-115d5a2bd157/tables/3f95f228-fc4b-4d5b-9d8e-d5f145a0c835', '', '');
INSERT INTO levee_audit OVERRIDING SYSTEM VALUE VALUES (18, 1798905604612249, 'admin', 'READ', 'TABLE', 'shop.sales.orders', '3f95f228-fc4b-4d5b-9d8e-d5f145a0c835', 1, 's3://lake/managed/b5f23572-ffa5-4be9-a6cc-115d5a2bd157/tables/3f95f228-fc4b-4d5b-9d8e-d5f145a0c835', '', '');
INSERT INTO levee_audit OVERRIDING SYSTEM VALUE VALUES (19, 1798905604612803, 'admin', 'READ', 'TABLE', 'shop.sales.orders', '3f95f228-fc4b-4d5b-9d8e-d5f145a0c835', 1, 's3://lake/managed/b5f23572-ffa5-4be9-a6cc-115d5a2bd157/tables/3f95f228-fc4b-4d5b-9d8e-d5f145a0c835', '', '');
INSERT INTO levee_audit OVERRIDING SYSTEM VALUE VALUES (20, 1798905604613188, 'admin', 'CREATE', 'TABLE', 'shop.sales.orders', '3f95f228-fc4b-4d5b-9d8e-d5f145a0c835', 1, '', '', '');
INSERT INTO levee_audit OVERRIDING SYSTEM VALUE VALUES (21, 1798905604615915, 'admin', 'RESOLVE', 'TABLE', 'shop.sales.orders', '3f95f228-fc4b-4d5b-9d8e-d5f145a0c835', 1, 'read', '', '');
INSERT INTO levee_audit OVERRIDING SYSTEM VALUE VALUES (22, 1798905604617073, 'admin', 'READ', 'TABLE', 'shop.sales.orders', '3f95f228-fc4b-4d5b-9d8e-d5f145a0c835', 1, 's3://lake/managed/b5f23572-ffa5-4be9-a6cc-115d5a2bd157/tables/3f95f228-fc4b-4d5b-9d8e-d5f145a0c835', '', '');
INSERT INTO levee_audit OVERRIDING SYSTEM VALUE VALUES (23, 1798905604617930, 'admin', 'READ', 'TABLE', 'shop.sales.orders', '3f95f228-fc4b-4d5b-9d8e-d5f145a0c835', 1, 's3://lake/managed/b5f23572-ffa5-4be9-a6cc-115d5a2bd157/tables/3f95f228-fc4b-4d5b-9d8e-d5f145a0c835', '', '');
INSERT INTO levee_audit OVERRIDING SYSTEM VALUE VALUES (24, 1798905604618441, 'admin', 'RESOLVE', 'TABLE', 'shop.sales.orders', '3f95f228-fc4b-4d5b-9d8e-d5f145a0c835', 1, 'write', '', '');
INSERT INTO levee_audit OVERRIDING SYSTEM VALUE VALUES (25, 1798905604618828, 'admin', 'READ', 'TABLE', 'shop.sales.orders', '3f95f228-fc4b-4d5b-9d8e-d5f145a0c835', 1, 's3://lake/managed/b5f23572-ffa5-4be9-a6cc-115d5a2bd157/tables/3f95f228-fc4b-4d5b-9d8e-d5f145a0c835', '', '');
INSERT INTO levee_audit OVERRIDING SYSTEM VALUE VALUES (26, 1798905604619303, 'admin', 'WRITE', 'TABLE', 'shop.sales.orders', '3f95f228-fc4b-4d5b-9d8e-d5f145a0c835', 1, 's3://lake/managed/b5f23572-ffa5-4be9-a6cc-115d5a2bd157/tables/3f95f228-fc4b-4d5b-9d8e-d5f145a0c835', '', '');
INSERT INTO levee_audit OVERRIDING SYSTEM VALUE VALUES (27, 1798905604619989, 'admin', 'WRITE', 'TABLE', 'shop.sales.orders', '3f95f228-fc4b-4d5b-9d8e-d5f145a0c835', 1, 's3://lake/managed/b5f23572-ffa5-4be9-a6cc-115d5a2bd157/tables/3f95f228-fc4b-4d5b-9d8e-d5f145a0c835', '', '');
INSERT INTO levee_audit OVERRIDING SYSTEM VALUE VALUES (28, 1798905604620437, 'admin', 'RESOLVE', 'TABLE', 'shop.sales.orders', '3f95f228-fc4b-4d5b-9d8e-d5f145a0c835', 1, 'write', '', '');
INSERT INTO levee_audit OVERRIDING SYSTEM VALUE VALUES (29, 1798905604620800, 'admin', 'READ', 'TABLE', 'shop.sales.orders', '3f95f228-fc4b-4d5b-9d8e-d5f145a0c835', 1, 's3://lake/managed/b5f23572-ffa5-4be9-a6cc-115d5a2bd157/tables/3f95f228-fc4b-4d5b-9d8e-d5f145a0c835', '', '');
INSERT INTO levee_audit OVERRIDING SYSTEM VALUE VALUES (30, 1798905604621406, 'admin', 'READ', 'TABLE', 'shop.sales.orders', '3f95f228-fc4b-4d5b-9d8e-d5f145a0c835', 1, 's3://lake/managed/b5f23572-ffa5-4be9-a6cc-115d5a2bd157/tables/3f95f228-fc4b-4d5b-9d8e-d5f145a0c835', '', '');
INSERT INTO levee_audit OVERRIDING SYSTEM VALUE VALUES (31, 1798905604626542, 'admin', 'CREATE', 'FUNCTION', 'shop.sales.hide', 'a1b1d9c7-e38d-4fe2-8601-64f4a1b14487', 1, '', '', '');
INSERT INTO levee_audit OVERRIDING SYSTEM VALUE VALUES (32, 1798905604629834, 'admin', 'CREATE', 'FUNCTION', 'shop.sales.local', '7022cac7-daad-4fb4-8863-21b08cfb16a1', 1, '', '', '');
INSERT INTO levee_audit OVERRIDING SYSTEM VALUE VALUES (33, 1798905604631560, 'admin', 'LIST GROUPS', 'METASTORE', '', '', 1, 'admin', '', '');
INSERT INTO levee_audit OVERRIDING SYSTEM VALUE VALUES (34, 1798905604632272, 'admin', 'RESOLVE', 'TABLE', 'shop.sales.orders', '3f95f228-fc4b-4d5b-9d8e-d5f145a0c835', 1, 'read', '', '');
INSERT INTO levee_audit OVERRIDING SYSTEM VALUE VALUES (35, 1798905604632983, 'admin', 'READ', 'TABLE', 'shop.sales.orders', '3f95f228-fc4b-4d5b-9d8e-d5f145a0c835', 1, 's3://lake/managed/b5f23572-ffa5-4be9-a6cc-115d5a2bd157/tables/3f95f228-fc4b-4d5b-9d8e-d5f145a0c835', '', '');
INSERT INTO levee_audit OVERRIDING SYSTEM VALUE VALUES (36, 1798905604633847, 'admin', 'READ', 'TABLE', 'shop.sales.orders', '3f95f228-fc4b-4d5b-9d8e-d5f145a0c835', 1, 's3://lake/managed/b5f23572-ffa5-4be9-a6cc-115d5a2bd157/tables/3f95f228-fc4b-4d5b-9d8e-d5f145a0c835', '', '');
INSERT INTO levee_audit OVERRIDING SYSTEM VALUE VALUES (37, 1798905604634242, 'admin', 'EXECUTE', 'FUNCTION', 'shop.sales.hide', 'a1b1d9c7-e38d-4fe2-8601-64f4a1b14487', 1, '', '', '');
INSERT INTO levee_audit OVERRIDING SYSTEM VALUE VALUES (38, 1798905604634758, 'admin', 'CREATE', 'VIEW', 'shop.sales.contacts', '3ae92c1e-8294-4238-b1b5-883f77053656', 1, '', '', '');
INSERT INTO levee_audit OVERRIDING SYSTEM VALUE VALUES (39, 1798905604643931, 'admin', 'DESCRIBE', 'VIEW', 'shop.sales.contacts', '3ae92c1e-8294-4238-b1b5-883f77053656', 1, '', '', '');
INSERT INTO levee_audit OVERRIDING SYSTEM VALUE VALUES (40, 1798905604647660, 'admin', 'LIST GROUPS', 'METASTORE', '', '', 1, 'admin', '', '');
INSERT INTO levee_audit OVERRIDING SYSTEM VALUE VALUES (41, 1798905604648028, 'admin', 'RESOLVE', 'TABLE', 'shop.sales.orders', '3f95f228-fc4b-4d5b-9d8e-d5f145a0c835', 1, 'read', '', '');
INSERT INTO levee_audit OVERRIDING SYSTEM VALUE VALUES (42, 1798905604648485, 'admin', 'READ', 'TABLE', 'shop.sales.orders', '3f95f228-fc4b-4d5b-9d8e-d5f145a0c835', 1, 's3://lake/managed/b5f23572-ffa5-4be9-a6cc-115d5a2bd157/tables/3f95f228-fc4b-4d5b-9d8e-d5f145a0c835', '', '');
INSERT INTO levee_audit OVERRIDING SYSTEM VALUE VALUES (43, 1798905604649108, 'admin', 'READ', 'TABLE', 'shop.sales.orders', '3f95f228-fc4b-4d5b-9d8e-d5f145a0c835', 1, 's3://lake/managed/b5f23572-ffa5-4be9-a6cc-115d5a2bd157/tables/3f95f228-fc4b-4d5b-9d8e-d5f145a0c835', '', '');
INSERT INTO levee_audit OVERRIDING SYSTEM VALUE VALUES (44, 1798905604649544, 'admin', 'READ', 'TABLE', 'shop.sales.orders', '3f95f228-fc4b-4d5b-9d8e-d5f145a0c835', 1, 's3://lake/managed/b5f23572-ffa5-4be9-a6cc-115d5a2bd157/tables/3f95f228-fc4b-4d5b-9d8e-d5f145a0c835', '', '');
INSERT INTO levee_audit OVERRIDING SYSTEM VALUE VALUES (45, 1798905604672301, 'admin', 'READ', 'TABLE', 'shop.sales.orders', '3f95f228-fc4b-4d5b-9d8e-d5f145a0c835', 1, 's3://lake/managed/b5f23572-ffa5-4be9-a6cc-115d5a2bd157/tables/3f95f228-fc4b-4d5b-9d8e-d5f145a0c835', '', '');
INSERT INTO levee_audit OVERRIDING SYSTEM VALUE VALUES (46, 1798905604672091, 'admin', 'STAGE', 'TABLE', 'shop.sales.old', '6a731da8-ae36-4c7f-9de5-9bd1404e8a0d', 1, '', '', '');
INSERT INTO levee_audit OVERRIDING SYSTEM VALUE VALUES (47, 1798905604674393, 'admin', 'WRITE', 'TABLE', 'shop.sales.old', '6a731da8-ae36-4c7f-9de5-9bd1404e8a0d', 1, 's3://lake/managed/b5f23572-ffa5-4be9-a6cc-115d5a2bd157/tables/6a731da8-ae36-4c7f-9de5-9bd1404e8a0d', '', '');
INSERT INTO levee_audit OVERRIDING SYSTEM VALUE VALUES (48, 1798905604678261, 'admin', 'WRITE', 'TABLE', 'shop.sales.old', '6a731da8-ae36-4c7f-9de5-9bd1404e8a0d', 1, 's3://lake/managed/b5f23572-ffa5-4be9-a6cc-115d5a2bd157/tables/6a731da8-ae36-4c7f-9de5-9bd1404e8a0d', '', '');
INSERT INTO levee_audit OVERRIDING SYSTEM VALUE VALUES (49, 1798905604678876, 'admin', 'READ', 'TABLE', 'shop.sales.old', '6a731da8-ae36-4c7f-9de5-9bd1404e8a0d', 1, 's3://lake/managed/b5f23572-ffa5-4be9-a6cc-115d5a2bd157/tables/6a731da8-ae36-4c7f-9de5-9bd1404e8a0d', '', '');
INSERT INTO levee_audit OVERRIDING SYSTEM VALUE VALUES (50, 1798905604679410, 'admin', 'READ', 'TABLE', 'shop.sales.old', '6a731da8-ae36-4c7f-9de5-9bd1404e8a0d', 1, 's3://lake/managed/b5f23572-ffa5-4be9-a6cc-115d5a2bd157/tables/6a731da8-ae36-4c7f-9de5-9bd1404e8a0d', '', '');
INSERT INTO levee_audit OVERRIDING SYSTEM VALUE VALUES (52, 1798905604682962, 'admin', 'RESOLVE', 'TABLE', 'shop.sales.old', '6a731da8-ae36-4c7f-9de5-9bd1404e8a0d', 1, 'write', '', '');
INSERT INTO levee_audit OVERRIDING SYSTEM VALUE VALUES (53, 1798905604684002, 'admin', 'READ', 'TABLE', 'shop.sales.old', '6a731da8-ae36-4c7f-9de5-9bd1404e8a0d', 1, 's3://lake/managed/b5f23572-ffa5-4be9-a6cc-115d5a2bd157/tables/6a731da8-ae36-4c7f-9de5-9bd1404e8a0d', '', '');
INSERT INTO levee_audit OVERRIDING SYSTEM VALUE VALUES (54, 1798905604684808, 'admin', 'READ', 'TABLE', 'shop.sales.old', '6a731da8-ae36-4c7f-9de5-9bd1404e8a0d', 1, 's3://lake/managed/b5f23572-ffa5-4be9-a6cc-115d5a2bd157/tables/6a731da8-ae36-4c7f-9de5-9bd1404e8a0d', '', '');
INSERT INTO levee_audit OVERRIDING SYSTEM VALUE VALUES (55, 1798905604686938, 'admin', 'DESCRIBE', 'TABLE', 'shop.sales.old', '6a731da8-ae36-4c7f-9de5-9bd1404e8a0d', 1, '', '', '');
INSERT INTO levee_audit OVERRIDING SYSTEM VALUE VALUES (57, 1798905604689318, 'admin', 'DESCRIBE', 'TABLE', 'shop.sales.orders', '3f95f228-fc4b-4d5b-9d8e-d5f145a0c835', 1, '', '', '');
INSERT INTO levee_audit OVERRIDING SYSTEM VALUE VALUES (58, 1798905604690689, 'admin', 'READ LOG', 'TABLE', 'shop.sales.orders', '3f95f228-fc4b-4d5b-9d8e-d5f145a0c835', 1, 's3://lake/managed/b5f23572-ffa5-4be9-a6cc-115d5a2bd157/tables/3f95f228-fc4b-4d5b-9d8e-d5f145a0c835', '', '');
INSERT INTO levee_audit OVERRIDING SYSTEM VALUE VALUES (59, 1798905604691257, 'admin', 'READ LOG', 'TABLE', 'shop.sales.orders', '3f95f228-fc4b-4d5b-9d8e-d5f145a0c835', 1, 's3://lake/managed/b5f23572-ffa5-4be9-a6cc-115d5a2bd157/tables/3f95f228-fc4b-4d5b-9d8e-d5f145a0c835', '', '');
INSERT INTO levee_audit OVERRIDING SYSTEM VALUE VALUES (60, 1798905604691584, 'admin', 'READ LOG', 'TABLE', 'shop.sales.orders', '3f95f228-fc4b-4d5b-9d8e-d5f145a0c835', 1, 's3://lake/managed/b5f23572-ffa5-4be9-a6cc-115d5a2bd157/tables/3f95f228-fc4b-4d5b-9d8e-d5f145a0c835', '', '');
INSERT INTO levee_audit OVERRIDING SYSTEM VALUE VALUES (61, 1798905604691885, 'admin', 'READ LOG', 'TABLE', 'shop.sales.orders', '3f95f228-fc4b-4d5b-9d8e-d5f145a0c835', 1, 's3://lake/managed/b5f23572-ffa5-4be9-a6cc-115d5a2bd157/tables/3f95f228-fc4b-4d5b-9d8e-d5f145a0c835', '', '');
INSERT INTO levee_audit OVERRIDING SYSTEM VALUE VALUES (63, 1798905604694695, 'admin', 'DESCRIBE', 'TABLE', 'shop.sales.orders', '3f95f228-fc4b-4d5b-9d8e-d5f145a0c835', 1, '', '', '');
INSERT INTO levee_audit OVERRIDING SYSTEM VALUE VALUES (64, 1798905604696440, 'admin', 'READ LOG', 'TABLE', 'shop.sales.orders', '3f95f228-fc4b-4d5b-9d8e-d5f145a0c835', 1, 's3://lake/managed/b5f23572-ffa5-4be9-a6cc-115d5a2bd157/tables/3f95f228-fc4b-4d5b-9d8e-d5f145a0c835', '', '');
INSERT INTO levee_audit OVERRIDING SYSTEM VALUE VALUES (65, 1798905604697206, 'admin', 'READ LOG', 'TABLE', 'shop.sales.orders', '3f95f228-fc4b-4d5b-9d8e-d5f145a0c835', 1, 's3://lake/managed/b5f23572-ffa5-4be9-a6cc-115d5a2bd157/tables/3f95f228-fc4b-4d5b-9d8e-d5f145a0c835', '', '');
INSERT INTO levee_audit OVERRIDING SYSTEM VALUE VALUES (51, 1798905604680395, 'admin', 'CREATE', 'TABLE', 'shop.sales.old', '6a731da8-ae36-4c7f-9de5-9bd1404e8a0d', 1, '', '', '');
INSERT INTO levee_audit OVERRIDING SYSTEM VALUE VALUES (56, 1798905604687311, 'admin', 'DROP', 'TABLE', 'shop.sales.old', '6a731da8-ae36-4c7f-9de5-9bd1404e8a0d', 1, '', '', '');
INSERT INTO levee_audit OVERRIDING SYSTEM VALUE VALUES (62, 1798905604692299, 'admin', 'SET MASK', 'TABLE', 'shop.sales.orders', '3f95f228-fc4b-4d5b-9d8e-d5f145a0c835', 1, 'email shop.sales.hide[]', '', '');
INSERT INTO levee_audit OVERRIDING SYSTEM VALUE VALUES (66, 1798905604697787, 'admin', 'SET ROW FILTER', 'TABLE', 'shop.sales.orders', '3f95f228-fc4b-4d5b-9d8e-d5f145a0c835', 1, 'shop.sales.local["country"]', '', '');
INSERT INTO levee_audit OVERRIDING SYSTEM VALUE VALUES (67, 1798905604700300, 'admin', 'GRANT', 'CATALOG', 'shop', '8f605255-a9b6-4933-8446-39c66c058a3e', 1, '"staff": ["USE CATALOG" "USE SCHEMA"]', '', '');
INSERT INTO levee_audit OVERRIDING SYSTEM VALUE VALUES (68, 1798905604702383, 'admin', 'GRANT', 'TABLE', 'shop.sales.orders', '3f95f228-fc4b-4d5b-9d8e-d5f145a0c835', 1, '"staff": ["SELECT"]', '', '');
INSERT INTO levee_audit OVERRIDING SYSTEM VALUE VALUES (69, 1798905604703696, 'admin', 'GRANT', 'VIEW', 'shop.sales.contacts', '3ae92c1e-8294-4238-b1b5-883f77053656', 1, '"analysts": ["SELECT"]', '', '');
INSERT INTO levee_audit OVERRIDING SYSTEM VALUE VALUES (70, 1798905604705076, 'admin', 'CREATE TOKEN', 'METASTORE', '', '', 1, '01a2d721-2a61-7c10-afc2-200cd5a54c34 for "analyst" until 2126-12-09T16:00:04Z', '', '');
INSERT INTO levee_grants VALUES ('8f605255-a9b6-4933-8446-39c66c058a3e', '188cc304-71d7-4148-840f-095d803c6f32', 'USE CATALOG', 'admin');
INSERT INTO levee_grants VALUES ('8f605255-a9b6-4933-8446-39c66c058a3e', '188cc304-71d7-4148-840f-095d803c6f32', 'USE SCHEMA', 'admin');
INSERT INTO levee_grants VALUES ('3f95f228-fc4b-4d5b-9d8e-d5f145a0c835', '188cc304-71d7-4148-840f-095d803c6f32', 'SELECT', 'admin');
INSERT INTO levee_grants VALUES ('3ae92c1e-8294-4238-b1b5-883f77053656', '6127afab-265c-4b02-931d-23852c4b1246', 'SELECT', 'admin');
INSERT INTO levee_lineage_links OVERRIDING SYSTEM VALUE VALUES (1, '', '3f95f228-fc4b-4d5b-9d8e-d5f145a0c835', 'null');
INSERT INTO levee_lineage_links OVERRIDING SYSTEM VALUE VALUES (3, '3f95f228-fc4b-4d5b-9d8e-d5f145a0c835', '3ae92c1e-8294-4238-b1b5-883f77053656', '[[1,1],[2,2]]');
INSERT INTO levee_lineage_links OVERRIDING SYSTEM VALUE VALUES (4, '3f95f228-fc4b-4d5b-9d8e-d5f145a0c835', '6a731da8-ae36-4c7f-9de5-9bd1404e8a0d', '[[1,1]]');
INSERT INTO levee_lineage_nodes VALUES ('', NULL, '', '{}');
INSERT INTO levee_lineage_nodes VALUES ('3f95f228-fc4b-4d5b-9d8e-d5f145a0c835', '3f95f228-fc4b-4d5b-9d8e-d5f145a0c835', '', '{"columns":[{"id":1,"key":"id","name":"id"},{"id":2,"key":"email","name":"email"},{"id":3,"key":"country","name":"country"}],"lastId":3,"logId":"d6ae2b1c-8620-48a7-9785-0710c9f004fd","version":1}');
INSERT INTO levee_lineage_nodes VALUES ('3ae92c1e-8294-4238-b1b5-883f77053656', '3ae92c1e-8294-4238-b1b5-883f77053656', '', '{"columns":[{"id":1,"key":"id","name":"id"},{"id":2,"key":"contact","name":"contact"}],"lastId":2,"definition":{"id":"3a3cd477-4364-4855-93c9-9c052293d9ff","principalId":"6b30310c-b1db-4486-8769-a7cceb6a0fda","principal":"admin","at":1798905604645139,"job":"nightly","statement":"CREATE VIEW contacts AS SELECT id, hide(email) AS contact FROM orders"},"reads":{"shop.sales.orders":{"source":"3f95f228-fc4b-4d5b-9d8e-d5f145a0c835","columns":{"email":[2],"id":[1]}}}}');
INSERT INTO levee_lineage_nodes VALUES ('6a731da8-ae36-4c7f-9de5-9bd1404e8a0d', '6a731da8-ae36-4c7f-9de5-9bd1404e8a0d', '', '{"columns":[{"id":1,"key":"last","name":"last"}],"lastId":1,"logId":"0840bde4-a0b6-4494-bf82-4723f6ccc8ae"}');
INSERT INTO levee_lineage_runs VALUES (1, '6b30310c-b1db-4486-8769-a7cceb6a0fda', 'a12b1df20b197aafa4f9ab9b3e2e5d28', 1798905604621917, 'fa07cdc8-3bed-4874-919f-abb187233d24', 'admin', 'nightly', 'null', 'INSERT INTO orders VALUES (?, ?, ?), (?, ?, ?)');
INSERT INTO levee_lineage_runs VALUES (3, '6b30310c-b1db-4486-8769-a7cceb6a0fda', 'e0c34f48f40b9304bc254b68a3d20ff9', 1798905604645139, '3a3cd477-4364-4855-93c9-9c052293d9ff', 'admin', 'nightly', '[[1,1],[2,2]]', 'CREATE VIEW contacts AS SELECT id, hide(email) AS contact FROM orders');
INSERT INTO levee_lineage_runs VALUES (4, '6b30310c-b1db-4486-8769-a7cceb6a0fda', '81c111d8e371dd217f3ca3266e212500', 1798905604685221, '7130d28d-db94-4288-a651-06412b5ba591', 'admin', 'nightly', '[[1,1]]', 'CREATE TABLE old AS SELECT max(id) AS last FROM orders');
INSERT INTO levee_members VALUES ('6b30310c-b1db-4486-8769-a7cceb6a0fda', '1445c9d2-c1b2-4d96-bc76-bc84430e1ab5');
INSERT INTO levee_members VALUES ('317ab3a7-75ac-49f7-b909-478bcf64520f', '6127afab-265c-4b02-931d-23852c4b1246');
INSERT INTO levee_members VALUES ('6127afab-265c-4b02-931d-23852c4b1246', '188cc304-71d7-4148-840f-095d803c6f32');
INSERT INTO levee_objects VALUES ('52673b16-b835-4fa5-b036-f6570b793256', 'CATALOG', 'b5f23572-ffa5-4be9-a6cc-115d5a2bd157', 'CATALOG', 'main', '1445c9d2-c1b2-4d96-bc76-bc84430e1ab5', 'live', 0, '', '{"createdAt":1798905604589,"createdBy":"admins","updatedAt":1798905604589,"updatedBy":"admins"}');
INSERT INTO levee_objects VALUES ('10403656-1588-4f02-ba25-8203722999a9', 'SCHEMA', '52673b16-b835-4fa5-b036-f6570b793256', 'SCHEMA', 'default', '1445c9d2-c1b2-4d96-bc76-bc84430e1ab5', 'live', 0, '', '{"createdAt":1798905604589,"createdBy":"admins","updatedAt":1798905604589,"updatedBy":"admins"}');
INSERT INTO levee_objects VALUES ('b5f23572-ffa5-4be9-a6cc-115d5a2bd157', 'METASTORE', '', 'METASTORE', '', '1445c9d2-c1b2-4d96-bc76-bc84430e1ab5', 'live', 0, '', '{"createdAt":1798905604589,"createdBy":"admins","updatedAt":1798905604592,"updatedBy":"admin","root":"s3://lake/managed","recoveryMillis":3153600000000}');
INSERT INTO levee_objects VALUES ('8275e83c-e761-4b8e-9220-29bbaaa50b98', 'STORAGE CREDENTIAL', 'b5f23572-ffa5-4be9-a6cc-115d5a2bd157', 'STORAGE CREDENTIAL', 'lake', '6b30310c-b1db-4486-8769-a7cceb6a0fda', 'live', 0, '', '{"createdAt":1798905604602,"createdBy":"admin","updatedAt":1798905604602,"updatedBy":"admin","credential":{"type":"AWS","options":{"role_arn":"arn:aws:iam::123456789012:role/lake"}}}');
INSERT INTO levee_objects VALUES ('75b3ed45-ad18-44a8-8ffc-0fb0b817ffb9', 'EXTERNAL LOCATION', 'b5f23572-ffa5-4be9-a6cc-115d5a2bd157', 'EXTERNAL LOCATION', 'landing', '6b30310c-b1db-4486-8769-a7cceb6a0fda', 'live', 0, 's3://landing/orders/', '{"createdAt":1798905604603,"createdBy":"admin","updatedAt":1798905604604,"updatedBy":"admin","credentialId":"8275e83c-e761-4b8e-9220-29bbaaa50b98"}');
INSERT INTO levee_objects VALUES ('8f605255-a9b6-4933-8446-39c66c058a3e', 'CATALOG', 'b5f23572-ffa5-4be9-a6cc-115d5a2bd157', 'CATALOG', 'shop', '6b30310c-b1db-4486-8769-a7cceb6a0fda', 'live', 0, '', '{"comment":"Orders","createdAt":1798905604606,"createdBy":"admin","updatedAt":1798905604606,"updatedBy":"admin"}');
INSERT INTO levee_objects VALUES ('a5b90961-a287-4dff-83c1-9920502c880a', 'SCHEMA', '8f605255-a9b6-4933-8446-39c66c058a3e', 'SCHEMA', 'sales', '6b30310c-b1db-4486-8769-a7cceb6a0fda', 'live', 0, '', '{"createdAt":1798905604607,"createdBy":"admin","updatedAt":1798905604607,"updatedBy":"admin"}');
INSERT INTO levee_objects VALUES ('a1b1d9c7-e38d-4fe2-8601-64f4a1b14487', 'FUNCTION', 'a5b90961-a287-4dff-83c1-9920502c880a', 'FUNCTION', 'hide', '6b30310c-b1db-4486-8769-a7cceb6a0fda', 'live', 0, '', '{"createdAt":1798905604628,"createdBy":"admin","updatedAt":1798905604628,"updatedBy":"admin","function":{"parameters":[{"name":"email","type":"string"}],"returns":"string","body":"CASE WHEN is_member(''admins'') THEN email ELSE ''***'' END"}}');
INSERT INTO levee_objects VALUES ('7022cac7-daad-4fb4-8863-21b08cfb16a1', 'FUNCTION', 'a5b90961-a287-4dff-83c1-9920502c880a', 'FUNCTION', 'local', '6b30310c-b1db-4486-8769-a7cceb6a0fda', 'live', 0, '', '{"createdAt":1798905604630,"createdBy":"admin","updatedAt":1798905604630,"updatedBy":"admin","function":{"parameters":[{"name":"country","type":"string"}],"returns":"boolean","body":"is_member(''admins'') OR country = ''NL''"}}');
INSERT INTO levee_objects VALUES ('3ae92c1e-8294-4238-b1b5-883f77053656', 'VIEW', 'a5b90961-a287-4dff-83c1-9920502c880a', 'TABLE', 'contacts', '6b30310c-b1db-4486-8769-a7cceb6a0fda', 'live', 0, '', '{"createdAt":1798905604635,"createdBy":"admin","updatedAt":1798905604636,"updatedBy":"admin","view":{"sql":"SELECT id, hide(email) AS contact FROM orders","columns":[{"name":"id","type":"bigint"},{"name":"contact","type":"string"}],"catalog":"shop","schema":"sales","reads":["shop.sales.orders"],"calls":["shop.sales.hide"],"seen":{"shop.sales.orders":[{"name":"id","type":"bigint"},{"name":"email","type":"string"},{"name":"country","type":"string"}]}}}');
INSERT INTO levee_objects VALUES ('6a731da8-ae36-4c7f-9de5-9bd1404e8a0d', 'TABLE', 'a5b90961-a287-4dff-83c1-9920502c880a', 'TABLE', 'old', '6b30310c-b1db-4486-8769-a7cceb6a0fda', 'dropped', 4952505604688, '', '{"createdAt":1798905604673,"createdBy":"admin","updatedAt":1798905604688,"updatedBy":"admin","table":{"managed":true,"format":"delta","droppedAs":"shop.sales.old","droppedAt":1798905604688}}');
INSERT INTO levee_objects VALUES ('3f95f228-fc4b-4d5b-9d8e-d5f145a0c835', 'TABLE', 'a5b90961-a287-4dff-83c1-9920502c880a', 'TABLE', 'orders', '6b30310c-b1db-4486-8769-a7cceb6a0fda', 'live', 0, '', '{"createdAt":1798905604609,"createdBy":"admin","updatedAt":1798905604699,"updatedBy":"admin","table":{"managed":true,"format":"delta","rowFilter":{"functionId":"7022cac7-daad-4fb4-8863-21b08cfb16a1","columns":["country"]},"masks":{"email":{"functionId":"a1b1d9c7-e38d-4fe2-8601-64f4a1b14487"}},"bound":{"logId":"d6ae2b1c-8620-48a7-9785-0710c9f004fd","version":1,"columns":[{"name":"id","stored":"id"},{"name":"email","stored":"email"},{"name":"country","stored":"country"}]},"revision":2}}');
INSERT INTO levee_principals VALUES ('6b30310c-b1db-4486-8769-a7cceb6a0fda', 'admin', 'admin', 'USER', 1798905604587);
INSERT INTO levee_principals VALUES ('1445c9d2-c1b2-4d96-bc76-bc84430e1ab5', 'admins', 'admins', 'GROUP', 1798905604588);
INSERT INTO levee_principals VALUES ('fccf0935-ac53-4cf4-8f33-26c344681c86', 'account users', 'account users', 'GROUP', 1798905604588);
INSERT INTO levee_principals VALUES ('317ab3a7-75ac-49f7-b909-478bcf64520f', 'analyst', 'analyst', 'USER', 1798905604594);
INSERT INTO levee_principals VALUES ('6127afab-265c-4b02-931d-23852c4b1246', 'analysts', 'analysts', 'GROUP', 1798905604597);
INSERT INTO levee_principals VALUES ('188cc304-71d7-4148-840f-095d803c6f32', 'staff', 'staff', 'GROUP', 1798905604600);
INSERT INTO levee_state VALUES (2, 26);
INSERT INTO levee_tokens VALUES ('01a2d721-2a61-7c10-afc2-200cd5a54c34', 'd9d6feb4ad9d8372d357c637aaa9f6d40628d5fc76b2638a9734c3a3b1dcad63', '317ab3a7-75ac-49f7-b909-478bcf64520f', '', 1798905604705, 'admin', 4952505604705);
INSERT INTO levee_view_names VALUES ('3ae92c1e-8294-4238-b1b5-883f77053656', 'TABLE', 'shop.sales.orders', '3f95f228-fc4b-4d5b-9d8e-d5f145a0c835', '6b30310c-b1db-4486-8769-a7cceb6a0fda');
INSERT INTO levee_view_names VALUES ('3ae92c1e-8294-4238-b1b5-883f77053656', 'FUNCTION', 'shop.sales.hide', 'a1b1d9c7-e38d-4fe2-8601-64f4a1b14487', '6b30310c-b1db-4486-8769-a7cceb6a0fda');
SELECT pg_catalog.setval('levee_audit_id_seq', 70, true);
SELECT pg_catalog.setval('levee_lineage_links_id_seq', 4, true);
ALTER TABLE ONLY levee_audit
    ADD CONSTRAINT levee_audit_pkey PRIMARY KEY (id);
ALTER TABLE ONLY levee_grants
    ADD CONSTRAINT levee_grants_pkey PRIMARY KEY (object_id, principal_id, privilege);
ALTER TABLE ONLY levee_lineage_links
    ADD CONSTRAINT levee_lineage_links_pkey PRIMARY KEY (id);
ALTER TABLE ONLY levee_lineage_links
    ADD CONSTRAINT levee_lineage_links_target_source_key UNIQUE (target, source);
ALTER TABLE ONLY levee_lineage_nodes
    ADD CONSTRAINT levee_lineage_nodes_object_id_key UNIQUE (object_id);
ALTER TABLE ONLY levee_lineage_nodes
    ADD CONSTRAINT levee_lineage_nodes_pkey PRIMARY KEY (id);
ALTER TABLE ONLY levee_lineage_runs
    ADD CONSTRAINT levee_lineage_runs_pkey PRIMARY KEY (link_id, principal_id, signature);
ALTER TABLE ONLY levee_members
    ADD CONSTRAINT levee_members_pkey PRIMARY KEY (member_id, group_id);
ALTER TABLE ONLY levee_objects
    ADD CONSTRAINT levee_objects_pkey PRIMARY KEY (id);
ALTER TABLE ONLY levee_principals
    ADD CONSTRAINT levee_principals_name_key_key UNIQUE (name_key);
ALTER TABLE ONLY levee_principals
    ADD CONSTRAINT levee_principals_pkey PRIMARY KEY (id);
ALTER TABLE ONLY levee_tokens
    ADD CONSTRAINT levee_tokens_hash_key UNIQUE (hash);
ALTER TABLE ONLY levee_tokens
    ADD CONSTRAINT levee_tokens_pkey PRIMARY KEY (id);
ALTER TABLE ONLY levee_view_names
    ADD CONSTRAINT levee_view_names_pkey PRIMARY KEY (view_id, namespace, name);
CREATE INDEX levee_grants_by_principal ON levee_grants USING btree (principal_id);
CREATE INDEX levee_lineage_links_by_source ON levee_lineage_links USING btree (source);
CREATE INDEX levee_members_by_group ON levee_members USING btree (group_id);
CREATE UNIQUE INDEX levee_objects_by_name ON levee_objects USING btree (parent_id, namespace, name) WHERE (state = 'live'::text);
CREATE INDEX levee_objects_by_owner ON levee_objects USING btree (owner_id);
CREATE INDEX levee_objects_by_path ON levee_objects USING btree (path);
CREATE INDEX levee_objects_not_live ON levee_objects USING btree (expires_at) WHERE (state <> 'live'::text);
CREATE INDEX levee_tokens_by_principal ON levee_tokens USING btree (principal_id, id);
CREATE INDEX levee_view_names_by_name ON levee_view_names USING btree (name);
ALTER TABLE ONLY levee_grants
    ADD CONSTRAINT levee_grants_object_id_fkey FOREIGN KEY (object_id) REFERENCES levee_objects(id) ON DELETE CASCADE;
ALTER TABLE ONLY levee_grants
    ADD CONSTRAINT levee_grants_principal_id_fkey FOREIGN KEY (principal_id) REFERENCES levee_principals(id) ON DELETE CASCADE;
ALTER TABLE ONLY levee_lineage_links
    ADD CONSTRAINT levee_lineage_links_source_fkey FOREIGN KEY (source) REFERENCES levee_lineage_nodes(id) ON DELETE CASCADE;
ALTER TABLE ONLY levee_lineage_links
    ADD CONSTRAINT levee_lineage_links_target_fkey FOREIGN KEY (target) REFERENCES levee_lineage_nodes(id) ON DELETE CASCADE;
ALTER TABLE ONLY levee_lineage_nodes
    ADD CONSTRAINT levee_lineage_nodes_object_id_fkey FOREIGN KEY (object_id) REFERENCES levee_objects(id) ON DELETE CASCADE;
ALTER TABLE ONLY levee_lineage_runs
    ADD CONSTRAINT levee_lineage_runs_link_id_fkey FOREIGN KEY (link_id) REFERENCES levee_lineage_links(id) ON DELETE CASCADE;
ALTER TABLE ONLY levee_members
    ADD CONSTRAINT levee_members_group_id_fkey FOREIGN KEY (group_id) REFERENCES levee_principals(id) ON DELETE CASCADE;
ALTER TABLE ONLY levee_members
    ADD CONSTRAINT levee_members_member_id_fkey FOREIGN KEY (member_id) REFERENCES levee_principals(id) ON DELETE CASCADE;
ALTER TABLE ONLY levee_objects
    ADD CONSTRAINT levee_objects_owner_id_fkey FOREIGN KEY (owner_id) REFERENCES levee_principals(id);
ALTER TABLE ONLY levee_tokens
    ADD CONSTRAINT levee_tokens_principal_id_fkey FOREIGN KEY (principal_id) REFERENCES levee_principals(id) ON DELETE CASCADE;
ALTER TABLE ONLY levee_view_names
    ADD CONSTRAINT levee_view_names_view_id_fkey FOREIGN KEY (view_id) REFERENCES levee_objects(id) ON DELETE CASCADE;
CREATE TABLE levee_loans (
    borrower_id text NOT NULL REFERENCES levee_objects(id) ON DELETE CASCADE,
    path text NOT NULL,
    lender_id text NOT NULL,
    files text NOT NULL,
    PRIMARY KEY (borrower_id, path)
);
CREATE INDEX levee_loans_by_lender ON levee_loans USING btree (lender_id);
