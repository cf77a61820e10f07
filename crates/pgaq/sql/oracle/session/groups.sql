-- pgaq.oracle_leader_QUEUE_IMMEDIATE: the priority, delay and expiration of the first message that
--   this transaction put in a grouped queue. An IMMEDIATE call is a transaction of its own, and so
--   has a setting of its own.
-- pgaq.oracle_group_QUEUE_CONSUMER: the group from which this transaction last took a message.
--
-- Both end with the transaction.

create or replace function pgaq_oracle.group_leader(queue_id int, is_immediate boolean)
returns int[] language sql stable as $$
  select nullif(
    current_setting(pgaq_oracle.leader_setting(queue_id, is_immediate), true), '')::int[]
$$;

-- A null `leader` ends the group.
create or replace function pgaq_oracle.save_group_leader(
  queue_id int, is_immediate boolean, leader int[]
) returns text language sql as $$
  select set_config(
    pgaq_oracle.leader_setting(queue_id, is_immediate), coalesce(leader::text, ''), true)
$$;

create or replace function pgaq_oracle.leader_setting(queue_id int, is_immediate boolean)
returns text language sql immutable as $$
  select 'pgaq.oracle_leader_' || queue_id::text || '_' || is_immediate::text
$$;

create or replace function pgaq_oracle.open_group(queue_id int, consumer text)
returns bigint language sql stable as $$
  select nullif(current_setting(pgaq_oracle.group_setting(queue_id, consumer), true), '')::bigint
$$;

create or replace function pgaq_oracle.save_open_group(queue_id int, consumer text, group_id bigint)
returns text language sql as $$
  select set_config(pgaq_oracle.group_setting(queue_id, consumer), group_id::text, true)
$$;

-- A consumer's name may hold characters that a setting's name may not.
create or replace function pgaq_oracle.group_setting(queue_id int, consumer text)
returns text language sql immutable as $$
  select 'pgaq.oracle_group_' || queue_id::text || '_' || md5(coalesce(consumer, ''))
$$;
