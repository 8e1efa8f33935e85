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
INSERT INTO levee_audit OVERRIDING SYSTEM VALUE VALUES (1, 1798905597469428, 'admin', 'SET RECOVERY PERIOD', 'METASTORE', '', '89736de9-ac7f-4499-8aa9-0b09ecf4426e', 1, '876000h0m0s', '', '');
INSERT INTO levee_audit OVERRIDING SYSTEM VALUE VALUES (2, 1798905597472674, 'admin', 'CREATE USER', 'METASTORE', '', '', 1, 'analyst', '', '');
INSERT INTO levee_audit OVERRIDING SYSTEM VALUE VALUES (3, 1798905597474323, 'admin', 'LIST PRINCIPALS', 'METASTORE', '', '', 1, '', '', '');
INSERT INTO levee_audit OVERRIDING SYSTEM VALUE VALUES (4, 1798905597482783, 'admin', 'CREATE GROUP', 'METASTORE', '', '', 1, 'analysts', '', '');
INSERT INTO levee_audit OVERRIDING SYSTEM VALUE VALUES (5, 1798905597485642, 'admin', 'ADD MEMBER', 'METASTORE', '', '', 1, '"analyst" in "analysts"', '', '');
INSERT INTO levee_audit OVERRIDING SYSTEM VALUE VALUES (6, 1798905597487527, 'admin', 'LIST PRINCIPALS', 'METASTORE', '', '', 1, '', '', '');
INSERT INTO levee_audit OVERRIDING SYSTEM VALUE VALUES (7, 1798905597489553, 'admin', 'CREATE GROUP', 'METASTORE', '', '', 1, 'staff', '', '');
INSERT INTO levee_audit OVERRIDING SYSTEM VALUE VALUES (8, 1798905597490996, 'admin', 'ADD MEMBER', 'METASTORE', '', '', 1, '"analysts" in "staff"', '', '');
INSERT INTO levee_audit OVERRIDING SYSTEM VALUE VALUES (9, 1798905597493586, 'admin', 'CREATE', 'STORAGE CREDENTIAL', 'lake', 'e3d92c37-71b1-4778-ad19-88906bf34d10', 1, '', '', '');
INSERT INTO levee_audit OVERRIDING SYSTEM VALUE VALUES (10, 1798905597495247, 'admin', 'CREATE', 'EXTERNAL LOCATION', 'landing', '2a53df38-8a5a-4c5d-b438-684d17d2d63d', 1, 's3://landing/orders', '', '');
INSERT INTO levee_audit OVERRIDING SYSTEM VALUE VALUES (11, 1798905597498935, 'admin', 'CREATE', 'CATALOG', 'shop', '7fb109d3-3107-4b83-9741-91fd27b77a49', 1, '', '', '');
INSERT INTO levee_audit OVERRIDING SYSTEM VALUE VALUES (12, 1798905597500476, 'admin', 'CREATE', 'SCHEMA', 'shop.sales', '0c9c669c-c721-4775-a70b-11040bdccee8', 1, '', '', '');
INSERT INTO levee_audit OVERRIDING SYSTEM VALUE VALUES (13, 1798905597502723, 'admin', 'DESCRIBE', 'SCHEMA', 'shop.sales', '0c9c669c-c721-4775-a70b-11040bdccee8', 1, '', '', '');
INSERT INTO levee_audit OVERRIDING SYSTEM VALUE VALUES (14, 1798905597504849, 'admin', 'STAGE', 'TABLE', 'shop.sales.orders', '741c3543-e222-4df9-b2ee-f5f2a6bf47db', 1, '', '', '');
INSERT INTO levee_audit OVERRIDING SYSTEM VALUE VALUES (15, 1798905597508099, 'admin', 'READ', 'TABLE', 'shop.sales.orders', '741c3543-e222-4df9-b2ee-f5f2a6bf47db', 1, 's3://lake/managed/89736de9-ac7f-4499-8aa9-0b09ecf4426e/tables/741c3543-e222-4df9-b2ee-f5f2a6bf47db', '', '');
INSERT INTO levee_audit OVERRIDING SYSTEM VALUE VALUES (16, 1798905597514038, 'admin', 'WRITE', 'TABLE', 'shop.sales.orders', '741c3543-e222-4df9-b2ee-f5f2a6bf47db', 1, 's3://lake/managed/89736de9-ac7f-4499-8aa9-0b09ecf4426e/tables/741c3543-e222-4df9-b2ee-f5f2a6bf47db', '', '');
INSERT INTO levee_audit OVERRIDING SYSTEM VALUE VALUES (17, 1798905597515108, 'admin', 'READ', 'TABLE', 'shop.sales.orders', '741c3543-e222-4df9-b2ee-f5f2a6bf47db', 1, 's3://lake/managed/89736de9-ac7f-4499-8aa9-0b09ecf4426e/tables/741c3543-e222-4df9-b2ee-f5f2a6bf47db', '', '');
INSERT INTO levee_audit OVERRIDING SYSTEM VALUE VALUES (18, 1798905597518366, 'admin', 'READ', 'TABLE', 'shop.sales.orders', '741c3543-e222-4df9-b2ee-f5f2a6bf47db', 1, 's3://lake/managed/89736de9-ac7f-4499-8aa9-0b09ecf4426e/tables/741c3543-e222-4df9-b2ee-f5f2a6bf47db', '', '');
INSERT INTO levee_audit OVERRIDING SYSTEM VALUE VALUES (19, 1798905597519271, 'admin', 'READ', 'TABLE', 'shop.sales.orders', '741c3543-e222-4df9-b2ee-f5f2a6bf47db', 1, 's3://lake/managed/89736de9-ac7f-4499-8aa9-0b09ecf4426e/tables/741c3543-e222-4df9-b2ee-f5f2a6bf47db', '', '');
INSERT INTO levee_audit OVERRIDING SYSTEM VALUE VALUES (20, 1798905597520890, 'admin', 'CREATE', 'TABLE', 'shop.sales.orders', '741c3543-e222-4df9-b2ee-f5f2a6bf47db', 1, '', '', '');
INSERT INTO levee_audit OVERRIDING SYSTEM VALUE VALUES (21, 1798905597525415, 'admin', 'RESOLVE', 'TABLE', 'shop.sales.orders', '741c3543-e222-4df9-b2ee-f5f2a6bf47db', 1, 'read', '', '');
INSERT INTO levee_audit OVERRIDING SYSTEM VALUE VALUES (22, 1798905597531122, 'admin', 'READ', 'TABLE', 'shop.sales.orders', '741c3543-e222-4df9-b2ee-f5f2a6bf47db', 1, 's3://lake/managed/89736de9-ac7f-4499-8aa9-0b09ecf4426e/tables/741c3543-e222-4df9-b2ee-f5f2a6bf47db', '', '');
INSERT INTO levee_audit OVERRIDING SYSTEM VALUE VALUES (23, 1798905597533454, 'admin', 'READ', 'TABLE', 'shop.sales.orders', '741c3543-e222-4df9-b2ee-f5f2a6bf47db', 1, 's3://lake/managed/89736de9-ac7f-4499-8aa9-0b09ecf4426e/tables/741c3543-e222-4df9-b2ee-f5f2a6bf47db', '', '');
INSERT INTO levee_audit OVERRIDING SYSTEM VALUE VALUES (24, 1798905597534206, 'admin', 'RESOLVE', 'TABLE', 'shop.sales.orders', '741c3543-e222-4df9-b2ee-f5f2a6bf47db', 1, 'write', '', '');
INSERT INTO levee_audit OVERRIDING SYSTEM VALUE VALUES (25, 1798905597534817, 'admin', 'READ', 'TABLE', 'shop.sales.orders', '741c3543-e222-4df9-b2ee-f5f2a6bf47db', 1, 's3://lake/managed/89736de9-ac7f-4499-8aa9-0b09ecf4426e/tables/741c3543-e222-4df9-b2ee-f5f2a6bf47db', '', '');
INSERT INTO levee_audit OVERRIDING SYSTEM VALUE VALUES (26, 1798905597535534, 'admin', 'WRITE', 'TABLE', 'shop.sales.orders', '741c3543-e222-4df9-b2ee-f5f2a6bf47db', 1, 's3://lake/managed/89736de9-ac7f-4499-8aa9-0b09ecf4426e/tables/741c3543-e222-4df9-b2ee-f5f2a6bf47db', '', '');
INSERT INTO levee_audit OVERRIDING SYSTEM VALUE VALUES (27, 1798905597536744, 'admin', 'WRITE', 'TABLE', 'shop.sales.orders', '741c3543-e222-4df9-b2ee-f5f2a6bf47db', 1, 's3://lake/managed/89736de9-ac7f-4499-8aa9-0b09ecf4426e/tables/741c3543-e222-4df9-b2ee-f5f2a6bf47db', '', '');
INSERT INTO levee_audit OVERRIDING SYSTEM VALUE VALUES (28, 1798905597537462, 'admin', 'RESOLVE', 'TABLE', 'shop.sales.orders', '741c3543-e222-4df9-b2ee-f5f2a6bf47db', 1, 'write', '', '');
INSERT INTO levee_audit OVERRIDING SYSTEM VALUE VALUES (29, 1798905597539337, 'admin', 'READ', 'TABLE', 'shop.sales.orders', '741c3543-e222-4df9-b2ee-f5f2a6bf47db', 1, 's3://lake/managed/89736de9-ac7f-4499-8aa9-0b09ecf4426e/tables/741c3543-e222-4df9-b2ee-f5f2a6bf47db', '', '');
INSERT INTO levee_audit OVERRIDING SYSTEM VALUE VALUES (30, 1798905597542091, 'admin', 'READ', 'TABLE', 'shop.sales.orders', '741c3543-e222-4df9-b2ee-f5f2a6bf47db', 1, 's3://lake/managed/89736de9-ac7f-4499-8aa9-0b09ecf4426e/tables/741c3543-e222-4df9-b2ee-f5f2a6bf47db', '', '');
INSERT INTO levee_audit OVERRIDING SYSTEM VALUE VALUES (31, 1798905597551324, 'admin', 'CREATE', 'FUNCTION', 'shop.sales.hide', 'cfb21ee7-887c-4013-8a47-6c023a9dba8d', 1, '', '', '');
INSERT INTO levee_audit OVERRIDING SYSTEM VALUE VALUES (32, 1798905597554208, 'admin', 'CREATE', 'FUNCTION', 'shop.sales.local', 'fafa6d87-3505-4855-9eff-5904683c865d', 1, '', '', '');
INSERT INTO levee_audit OVERRIDING SYSTEM VALUE VALUES (33, 1798905597557449, 'admin', 'LIST GROUPS', 'METASTORE', '', '', 1, 'admin', '', '');
INSERT INTO levee_audit OVERRIDING SYSTEM VALUE VALUES (34, 1798905597558413, 'admin', 'RESOLVE', 'TABLE', 'shop.sales.orders', '741c3543-e222-4df9-b2ee-f5f2a6bf47db', 1, 'read', '', '');
INSERT INTO levee_audit OVERRIDING SYSTEM VALUE VALUES (35, 1798905597559481, 'admin', 'READ', 'TABLE', 'shop.sales.orders', '741c3543-e222-4df9-b2ee-f5f2a6bf47db', 1, 's3://lake/managed/89736de9-ac7f-4499-8aa9-0b09ecf4426e/tables/741c3543-e222-4df9-b2ee-f5f2a6bf47db', '', '');
INSERT INTO levee_audit OVERRIDING SYSTEM VALUE VALUES (36, 1798905597560608, 'admin', 'READ', 'TABLE', 'shop.sales.orders', '741c3543-e222-4df9-b2ee-f5f2a6bf47db', 1, 's3://lake/managed/89736de9-ac7f-4499-8aa9-0b09ecf4426e/tables/741c3543-e222-4df9-b2ee-f5f2a6bf47db', '', '');
INSERT INTO levee_audit OVERRIDING SYSTEM VALUE VALUES (37, 1798905597561200, 'admin', 'EXECUTE', 'FUNCTION', 'shop.sales.hide', 'cfb21ee7-887c-4013-8a47-6c023a9dba8d', 1, '', '', '');
INSERT INTO levee_audit OVERRIDING SYSTEM VALUE VALUES (38, 1798905597561905, 'admin', 'CREATE', 'VIEW', 'shop.sales.contacts', '35987fb3-8005-4ccd-9253-6d9706964308', 1, '', '', '');
INSERT INTO levee_audit OVERRIDING SYSTEM VALUE VALUES (39, 1798905597570926, 'admin', 'DESCRIBE', 'VIEW', 'shop.sales.contacts', '35987fb3-8005-4ccd-9253-6d9706964308', 1, '', '', '');
INSERT INTO levee_audit OVERRIDING SYSTEM VALUE VALUES (40, 1798905597576429, 'admin', 'LIST GROUPS', 'METASTORE', '', '', 1, 'admin', '', '');
INSERT INTO levee_audit OVERRIDING SYSTEM VALUE VALUES (41, 1798905597576847, 'admin', 'RESOLVE', 'TABLE', 'shop.sales.orders', '741c3543-e222-4df9-b2ee-f5f2a6bf47db', 1, 'read', '', '');
INSERT INTO levee_audit OVERRIDING SYSTEM VALUE VALUES (42, 1798905597577437, 'admin', 'READ', 'TABLE', 'shop.sales.orders', '741c3543-e222-4df9-b2ee-f5f2a6bf47db', 1, 's3://lake/managed/89736de9-ac7f-4499-8aa9-0b09ecf4426e/tables/741c3543-e222-4df9-b2ee-f5f2a6bf47db', '', '');
INSERT INTO levee_audit OVERRIDING SYSTEM VALUE VALUES (43, 1798905597578109, 'admin', 'READ', 'TABLE', 'shop.sales.orders', '741c3543-e222-4df9-b2ee-f5f2a6bf47db', 1, 's3://lake/managed/89736de9-ac7f-4499-8aa9-0b09ecf4426e/tables/741c3543-e222-4df9-b2ee-f5f2a6bf47db', '', '');
INSERT INTO levee_audit OVERRIDING SYSTEM VALUE VALUES (44, 1798905597578694, 'admin', 'READ', 'TABLE', 'shop.sales.orders', '741c3543-e222-4df9-b2ee-f5f2a6bf47db', 1, 's3://lake/managed/89736de9-ac7f-4499-8aa9-0b09ecf4426e/tables/741c3543-e222-4df9-b2ee-f5f2a6bf47db', '', '');
INSERT INTO levee_audit OVERRIDING SYSTEM VALUE VALUES (45, 1798905597618340, 'admin', 'READ', 'TABLE', 'shop.sales.orders', '741c3543-e222-4df9-b2ee-f5f2a6bf47db', 1, 's3://lake/managed/89736de9-ac7f-4499-8aa9-0b09ecf4426e/tables/741c3543-e222-4df9-b2ee-f5f2a6bf47db', '', '');
INSERT INTO levee_audit OVERRIDING SYSTEM VALUE VALUES (46, 1798905597619758, 'admin', 'STAGE', 'TABLE', 'shop.sales.old', 'ba1ccd65-2922-49a7-9db8-ec1cbe2a6ab0', 1, '', '', '');
INSERT INTO levee_audit OVERRIDING SYSTEM VALUE VALUES (47, 1798905597625110, 'admin', 'WRITE', 'TABLE', 'shop.sales.old', 'ba1ccd65-2922-49a7-9db8-ec1cbe2a6ab0', 1, 's3://lake/managed/89736de9-ac7f-4499-8aa9-0b09ecf4426e/tables/ba1ccd65-2922-49a7-9db8-ec1cbe2a6ab0', '', '');
INSERT INTO levee_audit OVERRIDING SYSTEM VALUE VALUES (48, 1798905597630059, 'admin', 'WRITE', 'TABLE', 'shop.sales.old', 'ba1ccd65-2922-49a7-9db8-ec1cbe2a6ab0', 1, 's3://lake/managed/89736de9-ac7f-4499-8aa9-0b09ecf4426e/tables/ba1ccd65-2922-49a7-9db8-ec1cbe2a6ab0', '', '');
INSERT INTO levee_audit OVERRIDING SYSTEM VALUE VALUES (49, 1798905597630801, 'admin', 'READ', 'TABLE', 'shop.sales.old', 'ba1ccd65-2922-49a7-9db8-ec1cbe2a6ab0', 1, 's3://lake/managed/89736de9-ac7f-4499-8aa9-0b09ecf4426e/tables/ba1ccd65-2922-49a7-9db8-ec1cbe2a6ab0', '', '');
INSERT INTO levee_audit OVERRIDING SYSTEM VALUE VALUES (50, 1798905597631388, 'admin', 'READ', 'TABLE', 'shop.sales.old', 'ba1ccd65-2922-49a7-9db8-ec1cbe2a6ab0', 1, 's3://lake/managed/89736de9-ac7f-4499-8aa9-0b09ecf4426e/tables/ba1ccd65-2922-49a7-9db8-ec1cbe2a6ab0', '', '');
INSERT INTO levee_audit OVERRIDING SYSTEM VALUE VALUES (52, 1798905597634539, 'admin', 'RESOLVE', 'TABLE', 'shop.sales.old', 'ba1ccd65-2922-49a7-9db8-ec1cbe2a6ab0', 1, 'write', '', '');
INSERT INTO levee_audit OVERRIDING SYSTEM VALUE VALUES (53, 1798905597636180, 'admin', 'READ', 'TABLE', 'shop.sales.old', 'ba1ccd65-2922-49a7-9db8-ec1cbe2a6ab0', 1, 's3://lake/managed/89736de9-ac7f-4499-8aa9-0b09ecf4426e/tables/ba1ccd65-2922-49a7-9db8-ec1cbe2a6ab0', '', '');
INSERT INTO levee_audit OVERRIDING SYSTEM VALUE VALUES (54, 1798905597637617, 'admin', 'READ', 'TABLE', 'shop.sales.old', 'ba1ccd65-2922-49a7-9db8-ec1cbe2a6ab0', 1, 's3://lake/managed/89736de9-ac7f-4499-8aa9-0b09ecf4426e/tables/ba1ccd65-2922-49a7-9db8-ec1cbe2a6ab0', '', '');
INSERT INTO levee_audit OVERRIDING SYSTEM VALUE VALUES (55, 1798905597641675, 'admin', 'DESCRIBE', 'TABLE', 'shop.sales.old', 'ba1ccd65-2922-49a7-9db8-ec1cbe2a6ab0', 1, '', '', '');
INSERT INTO levee_audit OVERRIDING SYSTEM VALUE VALUES (57, 1798905597649803, 'admin', 'DESCRIBE', 'TABLE', 'shop.sales.orders', '741c3543-e222-4df9-b2ee-f5f2a6bf47db', 1, '', '', '');
INSERT INTO levee_audit OVERRIDING SYSTEM VALUE VALUES (58, 1798905597655027, 'admin', 'READ LOG', 'TABLE', 'shop.sales.orders', '741c3543-e222-4df9-b2ee-f5f2a6bf47db', 1, 's3://lake/managed/89736de9-ac7f-4499-8aa9-0b09ecf4426e/tables/741c3543-e222-4df9-b2ee-f5f2a6bf47db', '', '');
INSERT INTO levee_audit OVERRIDING SYSTEM VALUE VALUES (59, 1798905597656059, 'admin', 'READ LOG', 'TABLE', 'shop.sales.orders', '741c3543-e222-4df9-b2ee-f5f2a6bf47db', 1, 's3://lake/managed/89736de9-ac7f-4499-8aa9-0b09ecf4426e/tables/741c3543-e222-4df9-b2ee-f5f2a6bf47db', '', '');
INSERT INTO levee_audit OVERRIDING SYSTEM VALUE VALUES (61, 1798905597662586, 'admin', 'DESCRIBE', 'TABLE', 'shop.sales.orders', '741c3543-e222-4df9-b2ee-f5f2a6bf47db', 1, '', '', '');
INSERT INTO levee_audit OVERRIDING SYSTEM VALUE VALUES (62, 1798905597665690, 'admin', 'READ LOG', 'TABLE', 'shop.sales.orders', '741c3543-e222-4df9-b2ee-f5f2a6bf47db', 1, 's3://lake/managed/89736de9-ac7f-4499-8aa9-0b09ecf4426e/tables/741c3543-e222-4df9-b2ee-f5f2a6bf47db', '', '');
INSERT INTO levee_audit OVERRIDING SYSTEM VALUE VALUES (63, 1798905597666758, 'admin', 'READ LOG', 'TABLE', 'shop.sales.orders', '741c3543-e222-4df9-b2ee-f5f2a6bf47db', 1, 's3://lake/managed/89736de9-ac7f-4499-8aa9-0b09ecf4426e/tables/741c3543-e222-4df9-b2ee-f5f2a6bf47db', '', '');
INSERT INTO levee_audit OVERRIDING SYSTEM VALUE VALUES (51, 1798905597631945, 'admin', 'CREATE', 'TABLE', 'shop.sales.old', 'ba1ccd65-2922-49a7-9db8-ec1cbe2a6ab0', 1, '', '', '');
INSERT INTO levee_audit OVERRIDING SYSTEM VALUE VALUES (56, 1798905597642533, 'admin', 'DROP', 'TABLE', 'shop.sales.old', 'ba1ccd65-2922-49a7-9db8-ec1cbe2a6ab0', 1, '', '', '');
INSERT INTO levee_audit OVERRIDING SYSTEM VALUE VALUES (60, 1798905597657892, 'admin', 'SET MASK', 'TABLE', 'shop.sales.orders', '741c3543-e222-4df9-b2ee-f5f2a6bf47db', 1, 'email shop.sales.hide[]', '', '');
INSERT INTO levee_audit OVERRIDING SYSTEM VALUE VALUES (64, 1798905597668966, 'admin', 'SET ROW FILTER', 'TABLE', 'shop.sales.orders', '741c3543-e222-4df9-b2ee-f5f2a6bf47db', 1, 'shop.sales.local["country"]', '', '');
INSERT INTO levee_audit OVERRIDING SYSTEM VALUE VALUES (65, 1798905597674769, 'admin', 'GRANT', 'CATALOG', 'shop', '7fb109d3-3107-4b83-9741-91fd27b77a49', 1, '"staff": ["USE CATALOG" "USE SCHEMA"]', '', '');
INSERT INTO levee_audit OVERRIDING SYSTEM VALUE VALUES (66, 1798905597677499, 'admin', 'GRANT', 'TABLE', 'shop.sales.orders', '741c3543-e222-4df9-b2ee-f5f2a6bf47db', 1, '"staff": ["SELECT"]', '', '');
INSERT INTO levee_audit OVERRIDING SYSTEM VALUE VALUES (67, 1798905597679878, 'admin', 'GRANT', 'VIEW', 'shop.sales.contacts', '35987fb3-8005-4ccd-9253-6d9706964308', 1, '"analysts": ["SELECT"]', '', '');
INSERT INTO levee_audit OVERRIDING SYSTEM VALUE VALUES (68, 1798905597682002, 'admin', 'CREATE TOKEN', 'METASTORE', '', '', 1, '01a2d721-0ef3-7075-8237-52c7e969fe05 for "analyst" until 2126-12-09T15:59:57Z', '', '');
INSERT INTO levee_grants VALUES ('7fb109d3-3107-4b83-9741-91fd27b77a49', 'b660b28b-908f-4359-b58b-afbfc4d77236', 'USE CATALOG', 'admin');
INSERT INTO levee_grants VALUES ('7fb109d3-3107-4b83-9741-91fd27b77a49', 'b660b28b-908f-4359-b58b-afbfc4d77236', 'USE SCHEMA', 'admin');
INSERT INTO levee_grants VALUES ('741c3543-e222-4df9-b2ee-f5f2a6bf47db', 'b660b28b-908f-4359-b58b-afbfc4d77236', 'SELECT', 'admin');
INSERT INTO levee_grants VALUES ('35987fb3-8005-4ccd-9253-6d9706964308', 'bc460711-d8ad-43fe-b1d1-ba21f8379096', 'SELECT', 'admin');
INSERT INTO levee_lineage_links OVERRIDING SYSTEM VALUE VALUES (1, '', '741c3543-e222-4df9-b2ee-f5f2a6bf47db', 'null');
INSERT INTO levee_lineage_links OVERRIDING SYSTEM VALUE VALUES (3, '741c3543-e222-4df9-b2ee-f5f2a6bf47db', '35987fb3-8005-4ccd-9253-6d9706964308', '[[1,1],[2,2]]');
INSERT INTO levee_lineage_links OVERRIDING SYSTEM VALUE VALUES (4, '741c3543-e222-4df9-b2ee-f5f2a6bf47db', 'ba1ccd65-2922-49a7-9db8-ec1cbe2a6ab0', '[[1,1]]');
INSERT INTO levee_lineage_nodes VALUES ('', NULL, '', '{}');
INSERT INTO levee_lineage_nodes VALUES ('741c3543-e222-4df9-b2ee-f5f2a6bf47db', '741c3543-e222-4df9-b2ee-f5f2a6bf47db', '', '{"columns":[{"id":1,"key":"id","name":"id"},{"id":2,"key":"email","name":"email"},{"id":3,"key":"country","name":"country"}],"lastId":3,"logId":"0a3ee7a7-f055-44c3-b200-32833ae96b6d","version":1}');
INSERT INTO levee_lineage_nodes VALUES ('35987fb3-8005-4ccd-9253-6d9706964308', '35987fb3-8005-4ccd-9253-6d9706964308', '', '{"columns":[{"id":1,"key":"id","name":"id"},{"id":2,"key":"contact","name":"contact"}],"lastId":2,"definition":{"id":"87f9e0b5-85f5-4c0c-9880-2f66f95f6e22","principalId":"ea6fcd11-c4f3-4014-a4a3-831fc7ab64a1","principal":"admin","at":1798905597572504,"job":"nightly","statement":"CREATE VIEW contacts AS SELECT id, hide(email) AS contact FROM orders"},"reads":{"shop.sales.orders":{"source":"741c3543-e222-4df9-b2ee-f5f2a6bf47db","columns":{"email":[2],"id":[1]}}}}');
INSERT INTO levee_lineage_nodes VALUES ('ba1ccd65-2922-49a7-9db8-ec1cbe2a6ab0', 'ba1ccd65-2922-49a7-9db8-ec1cbe2a6ab0', '', '{"columns":[{"id":1,"key":"last","name":"last"}],"lastId":1,"logId":"1cf52813-b64f-4753-80f6-b243ef5ba75b"}');
INSERT INTO levee_lineage_runs VALUES (1, 'ea6fcd11-c4f3-4014-a4a3-831fc7ab64a1', 'a12b1df20b197aafa4f9ab9b3e2e5d28', 1798905597542610, 'fe67422e-1ba7-455c-b25c-882a0329a5b5', 'admin', 'nightly', 'null', 'INSERT INTO orders VALUES (1, ''one@example.com'', ''NL''), (2, ''two@example.org'', ''US'')');
INSERT INTO levee_lineage_runs VALUES (3, 'ea6fcd11-c4f3-4014-a4a3-831fc7ab64a1', 'e0c34f48f40b9304bc254b68a3d20ff9', 1798905597572504, '87f9e0b5-85f5-4c0c-9880-2f66f95f6e22', 'admin', 'nightly', '[[1,1],[2,2]]', 'CREATE VIEW contacts AS SELECT id, hide(email) AS contact FROM orders');
INSERT INTO levee_lineage_runs VALUES (4, 'ea6fcd11-c4f3-4014-a4a3-831fc7ab64a1', '81c111d8e371dd217f3ca3266e212500', 1798905597638143, '07861274-afd4-4b84-96e0-693ac405264d', 'admin', 'nightly', '[[1,1]]', 'CREATE TABLE old AS SELECT max(id) AS last FROM orders');
INSERT INTO levee_members VALUES ('ea6fcd11-c4f3-4014-a4a3-831fc7ab64a1', '2e8927a6-2413-478f-b4a9-8f3cf1f3b4f1');
INSERT INTO levee_members VALUES ('07c77766-bd57-4b5f-a1d3-f28e20df4549', 'bc460711-d8ad-43fe-b1d1-ba21f8379096');
INSERT INTO levee_members VALUES ('bc460711-d8ad-43fe-b1d1-ba21f8379096', 'b660b28b-908f-4359-b58b-afbfc4d77236');
INSERT INTO levee_objects VALUES ('fec6dff7-8f27-4ee6-a199-5637f0f9d167', 'CATALOG', '89736de9-ac7f-4499-8aa9-0b09ecf4426e', 'CATALOG', 'main', '2e8927a6-2413-478f-b4a9-8f3cf1f3b4f1', 'live', 0, '', '{"createdAt":1798905597467,"createdBy":"admins","updatedAt":1798905597468,"updatedBy":"admins"}');
INSERT INTO levee_objects VALUES ('3fcdd0c2-4dea-4098-acc9-a44b34ae9399', 'SCHEMA', 'fec6dff7-8f27-4ee6-a199-5637f0f9d167', 'SCHEMA', 'default', '2e8927a6-2413-478f-b4a9-8f3cf1f3b4f1', 'live', 0, '', '{"createdAt":1798905597468,"createdBy":"admins","updatedAt":1798905597468,"updatedBy":"admins"}');
INSERT INTO levee_objects VALUES ('89736de9-ac7f-4499-8aa9-0b09ecf4426e', 'METASTORE', '', 'METASTORE', '', '2e8927a6-2413-478f-b4a9-8f3cf1f3b4f1', 'live', 0, '', '{"createdAt":1798905597467,"createdBy":"admins","updatedAt":1798905597471,"updatedBy":"admin","root":"s3://lake/managed","recoveryMillis":3153600000000}');
INSERT INTO levee_objects VALUES ('e3d92c37-71b1-4778-ad19-88906bf34d10', 'STORAGE CREDENTIAL', '89736de9-ac7f-4499-8aa9-0b09ecf4426e', 'STORAGE CREDENTIAL', 'lake', 'ea6fcd11-c4f3-4014-a4a3-831fc7ab64a1', 'live', 0, '', '{"createdAt":1798905597494,"createdBy":"admin","updatedAt":1798905597494,"updatedBy":"admin","credential":{"type":"AWS","options":{"role_arn":"arn:aws:iam::123456789012:role/lake"}}}');
INSERT INTO levee_objects VALUES ('2a53df38-8a5a-4c5d-b438-684d17d2d63d', 'EXTERNAL LOCATION', '89736de9-ac7f-4499-8aa9-0b09ecf4426e', 'EXTERNAL LOCATION', 'landing', 'ea6fcd11-c4f3-4014-a4a3-831fc7ab64a1', 'live', 0, 's3://landing/orders/', '{"createdAt":1798905597496,"createdBy":"admin","updatedAt":1798905597497,"updatedBy":"admin","credentialId":"e3d92c37-71b1-4778-ad19-88906bf34d10"}');
INSERT INTO levee_objects VALUES ('7fb109d3-3107-4b83-9741-91fd27b77a49', 'CATALOG', '89736de9-ac7f-4499-8aa9-0b09ecf4426e', 'CATALOG', 'shop', 'ea6fcd11-c4f3-4014-a4a3-831fc7ab64a1', 'live', 0, '', '{"comment":"Orders","createdAt":1798905597499,"createdBy":"admin","updatedAt":1798905597499,"updatedBy":"admin"}');
INSERT INTO levee_objects VALUES ('0c9c669c-c721-4775-a70b-11040bdccee8', 'SCHEMA', '7fb109d3-3107-4b83-9741-91fd27b77a49', 'SCHEMA', 'sales', 'ea6fcd11-c4f3-4014-a4a3-831fc7ab64a1', 'live', 0, '', '{"createdAt":1798905597502,"createdBy":"admin","updatedAt":1798905597502,"updatedBy":"admin"}');
INSERT INTO levee_objects VALUES ('cfb21ee7-887c-4013-8a47-6c023a9dba8d', 'FUNCTION', '0c9c669c-c721-4775-a70b-11040bdccee8', 'FUNCTION', 'hide', 'ea6fcd11-c4f3-4014-a4a3-831fc7ab64a1', 'live', 0, '', '{"createdAt":1798905597552,"createdBy":"admin","updatedAt":1798905597553,"updatedBy":"admin","function":{"parameters":[{"name":"email","type":"string"}],"returns":"string","body":"CASE WHEN is_member(''admins'') THEN email ELSE ''***'' END"}}');
INSERT INTO levee_objects VALUES ('fafa6d87-3505-4855-9eff-5904683c865d', 'FUNCTION', '0c9c669c-c721-4775-a70b-11040bdccee8', 'FUNCTION', 'local', 'ea6fcd11-c4f3-4014-a4a3-831fc7ab64a1', 'live', 0, '', '{"createdAt":1798905597556,"createdBy":"admin","updatedAt":1798905597556,"updatedBy":"admin","function":{"parameters":[{"name":"country","type":"string"}],"returns":"boolean","body":"is_member(''admins'') OR country = ''NL''"}}');
INSERT INTO levee_objects VALUES ('35987fb3-8005-4ccd-9253-6d9706964308', 'VIEW', '0c9c669c-c721-4775-a70b-11040bdccee8', 'TABLE', 'contacts', 'ea6fcd11-c4f3-4014-a4a3-831fc7ab64a1', 'live', 0, '', '{"createdAt":1798905597563,"createdBy":"admin","updatedAt":1798905597563,"updatedBy":"admin","callees":{"shop.sales.hide":{"id":"cfb21ee7-887c-4013-8a47-6c023a9dba8d","ownerId":"ea6fcd11-c4f3-4014-a4a3-831fc7ab64a1"}},"view":{"sql":"SELECT id, hide(email) AS contact FROM orders","columns":[{"name":"id","type":"bigint"},{"name":"contact","type":"string"}],"catalog":"shop","schema":"sales","reads":["shop.sales.orders"],"calls":["shop.sales.hide"],"seen":{"shop.sales.orders":[{"name":"id","type":"bigint"},{"name":"email","type":"string"},{"name":"country","type":"string"}]}}}');
INSERT INTO levee_objects VALUES ('ba1ccd65-2922-49a7-9db8-ec1cbe2a6ab0', 'TABLE', '0c9c669c-c721-4775-a70b-11040bdccee8', 'TABLE', 'old', 'ea6fcd11-c4f3-4014-a4a3-831fc7ab64a1', 'dropped', 4952505597647, '', '{"createdAt":1798905597622,"createdBy":"admin","updatedAt":1798905597647,"updatedBy":"admin","table":{"managed":true,"format":"delta","droppedAs":"shop.sales.old","droppedAt":1798905597647}}');
INSERT INTO levee_objects VALUES ('741c3543-e222-4df9-b2ee-f5f2a6bf47db', 'TABLE', '0c9c669c-c721-4775-a70b-11040bdccee8', 'TABLE', 'orders', 'ea6fcd11-c4f3-4014-a4a3-831fc7ab64a1', 'live', 0, '', '{"createdAt":1798905597506,"createdBy":"admin","updatedAt":1798905597674,"updatedBy":"admin","table":{"managed":true,"format":"delta","rowFilter":{"functionId":"fafa6d87-3505-4855-9eff-5904683c865d","columns":["country"]},"masks":{"email":{"functionId":"cfb21ee7-887c-4013-8a47-6c023a9dba8d"}}}}');
INSERT INTO levee_principals VALUES ('ea6fcd11-c4f3-4014-a4a3-831fc7ab64a1', 'admin', 'admin', 'USER', 1798905597465);
INSERT INTO levee_principals VALUES ('2e8927a6-2413-478f-b4a9-8f3cf1f3b4f1', 'admins', 'admins', 'GROUP', 1798905597466);
INSERT INTO levee_principals VALUES ('f16f6932-e155-463a-9532-9665b745ef47', 'account users', 'account users', 'GROUP', 1798905597466);
INSERT INTO levee_principals VALUES ('07c77766-bd57-4b5f-a1d3-f28e20df4549', 'analyst', 'analyst', 'USER', 1798905597473);
INSERT INTO levee_principals VALUES ('bc460711-d8ad-43fe-b1d1-ba21f8379096', 'analysts', 'analysts', 'GROUP', 1798905597485);
INSERT INTO levee_principals VALUES ('b660b28b-908f-4359-b58b-afbfc4d77236', 'staff', 'staff', 'GROUP', 1798905597490);
INSERT INTO levee_state VALUES (1, 26);
INSERT INTO levee_tokens VALUES ('01a2d721-0ef3-7075-8237-52c7e969fe05', '6cc7ff9c3bdc51d539bc151cc02f63d27675b139f9bafaaa6c93e9926e8e82b8', '07c77766-bd57-4b5f-a1d3-f28e20df4549', '', 1798905597683, 'admin', 4952505597683);
SELECT pg_catalog.setval('levee_audit_id_seq', 68, true);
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
CREATE INDEX levee_grants_by_principal ON levee_grants USING btree (principal_id);
CREATE INDEX levee_lineage_links_by_source ON levee_lineage_links USING btree (source);
CREATE INDEX levee_members_by_group ON levee_members USING btree (group_id);
CREATE UNIQUE INDEX levee_objects_by_name ON levee_objects USING btree (parent_id, namespace, name) WHERE (state = 'live'::text);
CREATE INDEX levee_objects_by_owner ON levee_objects USING btree (owner_id);
CREATE INDEX levee_objects_by_path ON levee_objects USING btree (path);
CREATE INDEX levee_objects_not_live ON levee_objects USING btree (expires_at) WHERE (state <> 'live'::text);
CREATE INDEX levee_tokens_by_principal ON levee_tokens USING btree (principal_id, id);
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
