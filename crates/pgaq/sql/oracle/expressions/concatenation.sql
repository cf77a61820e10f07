-- Oracle's ||, for rules and conditions: a null is the empty string, and the empty string is null.
-- The texts of those are only gone through token by token, so it must be an operator.
do $$
declare
  sides text[];
begin
  foreach sides slice 1 in array '{{text, text}, {text, anynonarray}, {anynonarray, text}}'::text[]
  loop
    execute format($ddl$
      create or replace function sys.concatenated(head %s, tail %s)
      returns text language plpgsql immutable
      as 'begin return nullif(concat(sys.to_char(head), sys.to_char(tail)), ''''); end'
    $ddl$, variadic sides);
  end loop;

  -- To join JSON has no meaning in Oracle, and keeps PostgreSQL's.
  create or replace function sys.concatenated(head jsonb, tail jsonb) returns jsonb
  immutable return head || tail;

  foreach sides slice 1 in array
    '{{text, text}, {text, anynonarray}, {anynonarray, text}, {jsonb, jsonb}}'::text[]
  loop
    continue when to_regoperator(format('sys.||(%s, %s)', variadic sides)) is not null;
    execute format(
      'create operator sys.|| (leftarg = %s, rightarg = %s, function = sys.concatenated)',
      variadic sides);
  end loop;
end $$;
