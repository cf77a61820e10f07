-- A take cannot make its own buckets, for its rollback would remove them. So they come and go with
-- the rows of the catalog, whichever function writes those.

-- Gives buckets to each consumer of a queue that has a rate limit. Routes are not limited.
create or replace function pgaq_private.provide_rate_buckets(queue_id int)
returns void language plpgsql as $$
declare
  q constant pgaq_private.queues := (select r from pgaq_private.queues r where r.id = queue_id);
  consumer_ids constant int[] := array(
    select null::int where not q.multiple_consumers
    union all
    select c.id from pgaq_private.consumers c where c.queue_id = q.id and c.address is null);
begin
  if q.rate_limit is null then
    return;
  end if;
  perform pgaq_gate.check_limit(q.name, 'rate_limit', q.rate_limit, 'rate_limit'),
    pgaq_gate.check_limit(q.name, 'the number of consumers with a rate limit',
      cardinality(consumer_ids), 'consumers_with_rate_limit');
  perform pgaq_private.create_rate_buckets(q.id, id) from unnest(consumer_ids) id;
end $$;

create or replace function pgaq_private.keep_rate_buckets_of_queue() returns trigger
language plpgsql set search_path = pg_catalog, pg_temp as $$
begin
  if tg_op = 'DELETE' then
    perform pgaq_private.drop_rate_buckets(old.id, null);
  elsif (new.rate_limit, new.rate_period) is distinct from (old.rate_limit, old.rate_period) then
    perform pgaq_private.provide_rate_buckets(new.id), pgaq_private.wake(new.id);
  end if;
  return null;
end $$;

create or replace function pgaq_private.keep_rate_buckets_of_consumer() returns trigger
language plpgsql set search_path = pg_catalog, pg_temp as $$
begin
  if tg_op = 'DELETE' then
    perform pgaq_private.drop_rate_buckets(old.queue_id, old.id);
  else
    perform pgaq_private.provide_rate_buckets(new.queue_id);
  end if;
  return null;
end $$;

create or replace trigger keep_rate_buckets
after update of rate_limit, rate_period or delete on pgaq_private.queues
for each row execute function pgaq_private.keep_rate_buckets_of_queue();

create or replace trigger keep_rate_buckets after insert or delete on pgaq_private.consumers
for each row execute function pgaq_private.keep_rate_buckets_of_consumer();

-- Test fixtures often turn ordinary triggers off, with session_replication_role.
alter table pgaq_private.queues enable always trigger keep_rate_buckets;
alter table pgaq_private.consumers enable always trigger keep_rate_buckets;
