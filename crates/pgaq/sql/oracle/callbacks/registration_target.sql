-- The queue and consumer of a registration, whose name is `[schema.]queue[:consumer]`.
create or replace function pgaq_oracle.registration_target(
  info sys.aq$_reg_info, out queue text, out consumer text
) language plpgsql stable as $$
declare
  -- It is split at the first colon that is outside double quotes.
  parts constant text[] := regexp_match(info.name, '^((?:"[^"]*"|[^":])*)(?::(.*))?$');
begin
  if info.namespace <> dbms_aq.namespace_aq() or info.callback !~* '^plsql://' then
    perform pgaq_oracle.unsupported(info.name, 'an anonymous, e-mail or HTTP registration',
      'Use namespace_aq and a plsql:// callback.');
  elsif info.callback ~* e'\\?pr=(?!0$)' then
    perform pgaq_oracle.unsupported(info.name, 'a payload presented as XML',
      'Leave ?PR out, and dequeue by descr.msg_id.');
  end if;
  queue := (pgaq_oracle.open_queue(parts[1])).name;
  consumer := pgaq_oracle.agent_name(parts[2]);
end $$;
