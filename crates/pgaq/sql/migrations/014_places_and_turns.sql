-- Limits on running messages; see store/table/places/lock_within_limits.sql.

-- A message, and the places that it runs in. Each is the key of an advisory lock.
create type pgaq_private.claim as (
  id bigint,
  place bigint,        -- under max_running
  tenant_place bigint  -- under max_running_per_tenant
);

-- A row that a take might claim.
create type pgaq_private.applicant as (
  tid tid,
  id bigint,
  pos numeric,
  tenant text collate "C",
  gated boolean,
  was_tried boolean
);

-- The rows that a take means to claim.
create type pgaq_private.plan as (
  claims pgaq_private.claim[],
  tids tid[],
  positions nummultirange,
  has_retries boolean,
  reached numeric  -- the last position looked at; null for the end of the lane
);

-- The rows were locked only to store their failures, and have no places.
alter type pgaq_private.locked add attribute must_wait boolean;

-- Which delivery was leased in a place; see store/table/places/leased_places.sql.
create table pgaq_private.leased_places (
  place bigint not null,
  delivery bigint not null,
  scope bigint not null,
  writer bigint not null default txid_current(),
  lane int not null,
  pos numeric not null
);
alter table pgaq_private.leased_places replica identity full;
create index on pgaq_private.leased_places (place, delivery);
create index on pgaq_private.leased_places (lane, writer);

-- Fair queues; see store/table/turns/give_turns.sql.

-- A delivery that needs a turn.
create type pgaq_private.arrival as (
  lane int,
  priority int,
  tenant text collate "C",
  is_delayed boolean,
  id bigint
);

-- A position past which a tenant has no message.
create table pgaq_private.last_turns (
  lane int not null,
  is_delayed boolean not null,
  tenant text collate "C" not null,
  pos numeric not null
);
alter table pgaq_private.last_turns replica identity full;
create index on pgaq_private.last_turns (tenant, lane, is_delayed, pos);
create index on pgaq_private.last_turns ((lane + 0), pos);

-- About where a lane's consumers have got to within a priority. Rows are appended, as for floors.
create unlogged table pgaq_private.fronts (
  lane int not null,
  priority int not null,
  made_at timestamptz not null default clock_timestamp(),
  pos numeric not null
);
create index on pgaq_private.fronts (lane, priority, made_at);

-- A note on positions that have turns needs two more words; see attempts/slots.sql.
do $$ begin
  for slot in 0..31 loop
    for word in 5..6 loop
      execute format('create sequence pgaq_private.slot_%s_%s minvalue 0', slot, word);
    end loop;
  end loop;
end $$;

-- A row that has a turn cannot be found from its id, so it joins the index of ids. It always has a
-- tenant, which costs an insert less to test than its position would.
do $$
declare
  old record;
begin
  for old in
    select i.indexrelid::regclass as index, x.relname as name, i.indrelid::regclass as deliveries,
      s.spcname
    from pg_index i
      join pg_class t on t.oid = i.indrelid
      join pg_class x on x.oid = i.indexrelid
      left join pg_tablespace s on s.oid = x.reltablespace
    where t.reloftype = 'pgaq_private.delivery'::regtype
      and pg_get_indexdef(i.indexrelid, 2, true) in ('gated', '"gated"')
  loop
    execute format('drop index %s', old.index);
    execute format(
      'create index %I on %s (track, gated, id) %s '
        'where priority <> 0 or gated or tenant is not null',
      old.name, old.deliveries, 'tablespace ' || quote_ident(old.spcname));
  end loop;
end $$;
