-- A database that is not in UTF8 can hold bytes which stand for no Unicode character: any bytes in
-- SQL_ASCII, five in WIN1252, and unassigned codes in EUC_JP. Such text is *illegible*. The server
-- refuses to send it to a client that speaks UTF-8, and fails the whole statement.
--
-- Refusing such messages at the enqueue would be simple, but producers and consumers that share an
-- encoding use them without trouble. So whatever reads many messages for a UTF-8 client looks
-- first. A listing shows those bytes as <0x81>, and a worker or a route fails that one message.

-- Whether any text could be illegible to this client. It is inlined, and so are the three forms of
-- `legible`, which therefore cost a database in UTF8 next to nothing.
create or replace function pgaq_gate.may_be_illegible()
returns boolean language sql stable as $$
  select getdatabaseencoding() <> 'UTF8' and pg_client_encoding() = 'UTF8'
$$;

create or replace function pgaq_gate.legible(value text)
returns text language sql stable as $$
  select case when pgaq_gate.may_be_illegible() then pgaq_gate.spell_out_bytes(value) else value end
$$;

-- Illegible bytes can lie only inside strings, where what replaces them needs no quoting.
create or replace function pgaq_gate.legible(value jsonb)
returns jsonb language sql stable as $$
  select case
    when pgaq_gate.may_be_illegible() and pgaq_gate.why_illegible(value::text) is not null
      then pgaq_gate.spell_out_bytes(value::text)::jsonb
    else value
  end
$$;

create or replace function pgaq_gate.legible(value pgaq.message)
returns pgaq.message language sql stable as $$
  select case
    when pgaq_gate.may_be_illegible() then (pgaq_gate.screen_message(value)).message
    else value
  end
$$;

-- A message in a form that can be sent. If that is not the message as it is stored, `fault` says
-- why, and whoever would handle it must fail it instead. Workers call this.
create or replace function pgaq_gate.screen_message(inout message pgaq.message, out fault text)
language plpgsql stable as $$
begin
  fault := 'the message has text that is not Unicode: ' || pgaq_gate.why_illegible(concat_ws(' ',
    message.payload, message.headers, message.correlation, message.key, message.original_queue,
    message.exception_queue));
  if fault is not null then
    message.payload := pgaq_gate.spell_out_bytes(message.payload::text)::jsonb;
    message.headers := pgaq_gate.spell_out_bytes(message.headers::text)::jsonb;
    message.correlation := pgaq_gate.spell_out_bytes(message.correlation);
    message.key := pgaq_gate.spell_out_bytes(message.key);
    message.original_queue := pgaq_gate.spell_out_bytes(message.original_queue);
    message.exception_queue := pgaq_gate.spell_out_bytes(message.exception_queue);
  end if;
end $$;

-- The server's objection to sending this text as UTF-8, or null.
create or replace function pgaq_gate.why_illegible(value text)
returns text language plpgsql stable strict as $$
begin
  perform convert_to(value, 'UTF8');
  return null;
exception when untranslatable_character or character_not_in_repertoire then
  return sqlerrm;
end $$;

-- The text with each illegible character written as its bytes.
create or replace function pgaq_gate.spell_out_bytes(value text)
returns text language plpgsql stable strict as $$
declare
  -- In SQL_ASCII each byte counts as a character, so the sequences of UTF-8 are kept together.
  pieces constant text := e'[\\x01-\\x7f]+|' || case getdatabaseencoding()
    when 'SQL_ASCII' then e'[\\xc2-\\xdf][\\x80-\\xbf]'
      || e'|[\\xe0-\\xef][\\x80-\\xbf]{2}'
      || e'|[\\xf0-\\xf4][\\x80-\\xbf]{3}|.'
    else '.'
  end;
begin
  if pgaq_gate.why_illegible(value) is null then
    return value;
  end if;
  return (
    select string_agg(
      case
        when pgaq_gate.why_illegible(piece[1]) is null then piece[1]
        else '<0x' || upper(encode(convert_to(piece[1], getdatabaseencoding()), 'hex')) || '>'
      end, '' order by place)
    from regexp_matches(value, pieces, 'g') with ordinality matches (piece, place));
end $$;
