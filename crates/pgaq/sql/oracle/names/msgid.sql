-- Oracle's message ids have 16 bytes. Here they are "pgaq", four zero bytes, and pgaq's own id.
create or replace function pgaq_oracle.msgid(id bigint)
returns bytea language sql immutable as $$
  select pgaq_oracle.msgid_prefix() || int8send(id)
$$;

-- pgaq's own id, or null for bytes that are no message id.
create or replace function pgaq_oracle.native_id(msgid bytea)
returns bigint language sql immutable as $$
  select case when length(msgid) = 16 and substr(msgid, 1, 8) = pgaq_oracle.msgid_prefix()
    then ('x' || encode(substr(msgid, 9), 'hex'))::bit(64)::bigint end
$$;

create or replace function pgaq_oracle.msgid_prefix() returns bytea
immutable return e'\\x7067617100000000'::bytea;
