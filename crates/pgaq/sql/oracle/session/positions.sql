-- pgaq.oracle_position_QUEUE: the connection's last dequeue from a queue, as a value of the type
-- pgaq_oracle.position. It outlasts a commit, and a rollback undoes it. See pgaq_oracle.navigate.

-- The position as text, which is cheaper to compare than to parse; empty if there is none.
create or replace function pgaq_oracle.saved_position(queue_id int)
returns text language sql stable as $$
  select coalesce(current_setting('pgaq.oracle_position_' || queue_id::text, true), '')
$$;

create or replace function pgaq_oracle.save_position(queue_id int, "position" text)
returns text language sql as $$
  select set_config('pgaq.oracle_position_' || queue_id::text, "position", false)
$$;
