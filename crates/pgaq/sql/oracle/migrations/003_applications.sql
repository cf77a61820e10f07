-- The types that converted code needs.

-- An error as a PL/SQL handler sees it; see sys.caught.
create type sys.error as (state text, code int, message text);

-- Associative arrays. The keys are in order, and each element is kept as its text.
create type sys.table_by_integer as (keys int[], elements text[]);
create type sys.table_by_text as (keys text[] collate "C", elements text[]);

create type sys.anydata as (type_name text, value text);
create type sys.json_object_t as (document jsonb);
create domain sys.json_key_list as text[];
create domain sys.odcivarchar2list as text[];
create domain sys.odcinumberlist as numeric[];

create type sys.aq$_jms_userproperty as (
  name text, type int, str_value text, num_value numeric, java_type int
);
create domain sys.aq$_jms_userproparray as sys.aq$_jms_userproperty[];
create domain sys.aq$_jms_namearray as text[];
create type sys.aq$_jms_object_message as (
  header sys.aq$_jms_header, bytes_len int, bytes_raw bytea, bytes_lob bytea
);
create domain sys.aq$_jms_text_messages as sys.aq$_jms_text_message[];
create domain sys.aq$_jms_bytes_messages as sys.aq$_jms_bytes_message[];
create domain sys.aq$_jms_map_messages as sys.aq$_jms_map_message[];
create domain sys.aq$_jms_messages as sys.aq$_jms_message[];

-- Two numbers for names/msgid.sql: one that tells this database's message ids from another's, and
-- the first id that has it. They are the starts of sequences that are never used, since those
-- outlive a dump without data, and a test that empties every table.
do $$
begin
  execute format('create sequence pgaq_oracle.database_tag start %s',
    greatest(1, ('x' || left(md5(gen_random_uuid()::text), 15))::bit(60)::bigint));
  execute format('create sequence pgaq_oracle.first_tagged_id start %s',
    coalesce(pg_sequence_last_value('pgaq_private.message_ids'), 0) + 1);
end $$;

-- The rows that came from Oracle, by the queue that they were enqueued to. They outlive their
-- messages, so that an import can be repeated. `consumer` is empty in a queue that has only one.
create table pgaq_oracle.imported (
  msgid bytea,
  queue_id int,
  consumer text collate "C",
  id bigint not null,
  primary key (msgid, queue_id, consumer)
);

-- A row of Oracle's view AQ$<queue table>; see sys.import_messages.
create type sys.exported_message as (
  msg_id bytea, consumer_name text, address text, msg_state text, expiration_reason text,
  corr_id text, msg_priority int, retry_count int, enq_time timestamptz, delay timestamptz,
  deq_time timestamptz, expiration int, enq_txn_id text, exception_queue text, sender_name text,
  sender_address text, original_msgid bytea, payload jsonb, bytes bytea
);
