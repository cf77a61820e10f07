-- Raises ORA-number, whose SQLSTATE is that number in five digits.
create or replace function pgaq_oracle.fail(number int, message text, hint text)
returns void language plpgsql as $$
declare
  code constant text := to_char(number, 'FM00000');
begin
  raise exception 'ORA-%: %', code, message using errcode = code, hint = hint;
end $$;

-- For an option that would change the meaning of a call, and that pgaq cannot honour.
create or replace function pgaq_oracle.unsupported(queue text, what text, hint text)
returns void language plpgsql as $$
begin
  raise exception '"%": % is not supported', queue, what
    using errcode = 'feature_not_supported', hint = hint;
end $$;

-- Refuses a value that is none of an option's constants. A null passes: it means the default.
create or replace function pgaq_oracle.check_choice(
  queue text, what text, given numeric, allowed int[]
) returns void language plpgsql as $$
begin
  if given <> all(allowed) then
    raise exception '"%": % is not a value of %', queue, given, what
      using errcode = 'AQ006',
        hint = 'Use the constants of dbms_aq and dbms_aqadm, such as dbms_aq.on_commit().';
  end if;
end $$;

create or replace function pgaq_oracle.check_persistent(queue text, delivery_mode numeric)
returns void language plpgsql as $$
begin
  perform pgaq_oracle.check_choice(queue, 'delivery_mode', delivery_mode,
    array[dbms_aq.persistent(), dbms_aq.buffered(), dbms_aq.persistent_or_buffered()]);
  if delivery_mode = dbms_aq.buffered() then
    perform pgaq_oracle.unsupported(queue, 'buffered messaging',
      'Leave delivery_mode out: every message is persistent.');
  end if;
end $$;

-- As much of a bad name as an error quotes, which is the length of pgaq's longest.
create or replace function pgaq_oracle.excerpt(written text)
returns text language sql immutable as $$
  select left(written, 200)
$$;
