-- Finding and applying what dbms_transform has stored.

create or replace function pgaq_oracle.transformation(written text)
returns pgaq_oracle.transformations
language plpgsql stable security definer set search_path = pg_catalog, pg_temp as $$
declare
  native_name constant text := pgaq_oracle.bare_name(written);
  t pgaq_oracle.transformations;
begin
  select * into t from pgaq_oracle.transformations where name = native_name;
  if not found then
    perform pgaq_oracle.fail(24185, format('transformation %s does not exist', written),
      'Create it with dbms_transform.create_transformation.');
  end if;
  return t;
end $$;

-- A subscriber's transformation, or null.
create or replace function pgaq_oracle.transformation_for(q pgaq_oracle.queue, consumer text)
returns pgaq_oracle.transformations
language sql stable security definer set search_path = pg_catalog, pg_temp as $$
  select t
  from pgaq_private.consumers c
    join pgaq_oracle.subscribers s on s.consumer_id = c.id
    join pgaq_oracle.transformations t on t.name = s.transformation
  where c.queue_id = (pgaq_private.open_queue(q.name, 'dequeue')).id and c.name = consumer
$$;

-- It runs with the caller's rights, which is safe since only pgaq's owner can have written it.
create or replace function pgaq_oracle.transform(t pgaq_oracle.transformations, payload jsonb)
returns jsonb language plpgsql as $$
declare
  result jsonb;
begin
  execute format('select %s from (select $1) m (payload)', t.translated) into result using payload;
  return result;
end $$;

-- A null transformation leaves the messages as they are.
create or replace function pgaq_oracle.transform_all(
  t pgaq_oracle.transformations, messages pgaq.message[]
) returns pgaq.message[] language plpgsql as $$
begin
  if t.name is null then
    return messages;
  end if;
  for i in 1..cardinality(messages) loop
    messages[i].payload := pgaq_oracle.transform(t, messages[i].payload);
    messages[i].bytes := null;
  end loop;
  return messages;
end $$;
