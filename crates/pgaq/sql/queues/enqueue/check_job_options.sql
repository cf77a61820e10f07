-- Refuses job options that no message of q can have, together with this delay.
create or replace function pgaq_private.check_job_options(
  q pgaq_private.queues, o pgaq_private.job_options, delay interval
) returns void language plpgsql stable as $$
begin
  if length(o.tenant) > pgaq_gate.limit_of('name_length')
    or length(o.unique_key) > pgaq_gate.limit_of('key_length') or o.max_attempts < 1
  then
    perform
      pgaq_gate.check_limit(q.name, 'the tenant''s length', length(o.tenant), 'name_length'),
      pgaq_gate.check_limit(q.name, 'the unique_key''s length', length(o.unique_key), 'key_length'),
      pgaq_private.check_count(q.name, 'max_attempts', o.max_attempts);
  elsif o.tenant = '' then
    raise exception 'queue "%": the tenant is empty', q.name
      using errcode = 'AQ006', hint = 'Give a name, or null for none.';
  elsif o.run_at is not null and delay <> interval '0' then
    raise exception 'queue "%": a message has both run_at and delay', q.name
      using errcode = 'AQ006', hint = 'Give one of them.';
  elsif o.run_at > now() + interval '1000 years' then
    raise exception 'queue "%": run_at is past the limit of 1000 years from now', q.name
      using errcode = 'AQ007', hint = 'Give an earlier time.';
  elsif o.on_conflict not in ('skip', 'replace') then
    raise exception 'queue "%": on_conflict is "%"', q.name, o.on_conflict
      using errcode = 'AQ006', hint = 'Give skip or replace.';
  elsif o.on_conflict = 'replace' and o.unique_key is null then
    raise exception 'queue "%": on_conflict is replace, and there is no unique_key', q.name
      using errcode = 'AQ006', hint = 'Give the unique_key of the message to replace.';
  elsif o.run_after not in ('processed', 'finished') then
    raise exception 'queue "%": run_after is "%"', q.name, o.run_after
      using errcode = 'AQ006', hint = 'Give processed or finished.';
  elsif q.grouped and num_nonnulls(o.unique_key, o.max_attempts) > 0 then
    raise exception 'queue "%" is grouped, so its messages take no unique_key and no max_attempts',
      q.name using errcode = 'AQ016', hint = 'Use a queue that is not grouped.';
  end if;
end $$;

-- A ring has none of them.
create or replace function pgaq_private.refuse_job_options(
  q pgaq_private.queues, options pgaq_private.job_options[]
) returns void language plpgsql as $$
declare
  unfit constant text := (
    select min(case
      when o.tenant is not null then 'tenant'
      when o.run_at is not null then 'run_at'
      when o.max_attempts is not null then 'max_attempts'
      when o.unique_key is not null then 'unique_key'
    end) from unnest(options) o);
begin
  if unfit is not null then
    perform pgaq_private.refuse_on_ring(q.name, unfit);
  end if;
end $$;
