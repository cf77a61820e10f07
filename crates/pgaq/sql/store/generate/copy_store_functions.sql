-- Gives a queue table or a ring its own copy of each of its family's models. It finds the models'
-- names in the text of their definitions, so the server must print those without quotes.
create or replace function pgaq_private.copy_store_functions(family text, member_id int)
returns void language plpgsql set check_function_bodies = off set quote_all_identifiers = off as $$
declare
  model_prefix constant text := pgaq_private.store_model_prefix(family);
  own_prefix constant text := family || member_id || '_';
  has_alternate constant boolean := family = 'r' and exists (
    select from pgaq_private.rings where id = member_id and alternate_tablespace is not null);
  definition text;
  copy regprocedure;
begin
  for definition in
    select pg_get_functiondef(oid) from pgaq_private.store_functions(model_prefix)
  loop
    execute regexp_replace(pgaq_private.expand_model(definition, has_alternate),
      e'pgaq_store\\.' || model_prefix, 'pgaq_store.' || own_prefix, 'gi');
  end loop;

  for copy in select oid from pgaq_private.store_functions(own_prefix) loop
    execute format('revoke all on function %s from public', copy);
  end loop;
end $$;

-- A ring's model is valid SQL as it stands: it serves segment 0 of a ring that has an alternate
-- tablespace. Two pairs of comments mark where a copy differs from it.
--
--   <if alternate> ... </if alternate>    is left out for a ring that has no alternate tables.
--   <each segment> ... </each segment>    is repeated for each segment, whose number replaces the
--                                         0 in `segment = 0` and at the end of a table's name.
create or replace function pgaq_private.expand_model(definition text, has_alternate boolean)
returns text language plpgsql immutable as $$
declare
  block text[];  -- with its markers, and without them
begin
  if not has_alternate then
    definition := regexp_replace(definition, '-- <if alternate>.*?</if alternate>', '', 'g');
  end if;
  for block in
    select regexp_matches(definition, '(-- <each segment>(.*?)-- </each segment>)', 'g')
  loop
    definition := replace(definition, block[1], (
      select string_agg(regexp_replace(block[2], e'(?<=segment = |_)0\\M', segment::text, 'g'), ''
        order by segment)
      from pgaq_private.ring_segments() segment));
  end loop;
  return definition;
end $$;
