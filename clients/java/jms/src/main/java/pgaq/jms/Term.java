package pgaq.jms;

import jakarta.jms.InvalidSelectorException;
import java.util.List;
import java.util.Locale;
import java.util.stream.Collectors;

/**
 * A part of a selector, as SQL. That SQL raises no error whatever a message holds, and uses only what any role may
 * put in a subscriber's rule. SQL's null is JMS's "unknown".
 */
record Term(Type type, String sql) {
    /** A property's type is known only when a message is looked at, so its SQL gives jsonb. */
    enum Type { STRING, NUMBER, BOOLEAN, PROPERTY }

    /** Some operators repeat their operands, so a short selector could otherwise grow without bound. */
    private static final int MAX_SQL_LENGTH = 1_000_000;

    static Term of(Type type, String sql) throws InvalidSelectorException {
        if (sql.length() > MAX_SQL_LENGTH) {
            throw new InvalidSelectorException("the selector is too complex");
        }
        return new Term(type, sql);
    }

    static Term condition(String sql) throws InvalidSelectorException {
        return of(Type.BOOLEAN, "(" + sql + ")");
    }

    /** Its SQL as a value of this type. A property of another type gives null. */
    String as(Type wanted) throws InvalidSelectorException {
        String jsonType = wanted.name().toLowerCase(Locale.ROOT);
        if (type == wanted) {
            return sql;
        } else if (type != Type.PROPERTY) {
            throw new InvalidSelectorException(
                    "the selector has a " + type.name().toLowerCase(Locale.ROOT) + " where it needs a " + jsonType);
        }
        String value = switch (wanted) {
            case STRING -> sql + " #>> '{}'";
            case NUMBER -> sql + "::numeric";
            default -> sql + "::boolean";
        };
        return "(case when jsonb_typeof(" + sql + ") = '" + jsonType + "' then " + value + " end)";
    }

    private String asJson() {
        return type == Type.PROPERTY ? sql : "to_jsonb(" + sql + ")";
    }

    /** Values of unlike types are neither equal nor unequal: both tests are false. */
    Term equality(String operator, Term other) throws InvalidSelectorException {
        if (type == other.type && type != Type.PROPERTY) {
            return condition(sql + operator + other.sql);
        } else if (type != Type.PROPERTY && other.type != Type.PROPERTY
                && (type == Type.BOOLEAN || other.type == Type.BOOLEAN)) {
            throw new InvalidSelectorException("the selector compares TRUE or FALSE with a number or a string");
        }
        String test = asJson() + operator + other.asJson();
        return condition("=".equals(operator) ? test
                : test + " and jsonb_typeof(" + asJson() + ") = jsonb_typeof(" + other.asJson() + ")");
    }

    Term ordering(String operator, Term other) throws InvalidSelectorException {
        return falseForUnlike(as(Type.NUMBER) + operator + other.as(Type.NUMBER), List.of(this, other));
    }

    /** A test such as {@code like 'a%'}. */
    Term textTest(String test) throws InvalidSelectorException {
        return falseForUnlike(as(Type.STRING) + " " + test, List.of(this));
    }

    /** A test is unknown only if a value is missing. If one is there and of the wrong type, it is false. */
    private static Term falseForUnlike(String test, List<Term> operands) throws InvalidSelectorException {
        String allPresent = operands.stream().map(term -> term.sql + " is not null")
                .collect(Collectors.joining(" and "));
        return condition("case when " + allPresent + " then (" + test + ") is true end");
    }

    Term arithmetic(String operator, Term other) throws InvalidSelectorException {
        String left = as(Type.NUMBER);
        String right = other.as(Type.NUMBER);
        if (!"/".equals(operator)) {
            return of(Type.NUMBER, "(" + left + " " + operator + " " + right + ")");
        }
        // As in Java, whole numbers divide to a whole number. A division by zero is unknown.
        return of(Type.NUMBER, """
                (case when scale(%1$s) + scale(%2$s) = 0 then div(%1$s, nullif(%2$s, 0)) \
                else %1$s / nullif(%2$s, 0) end)""".formatted(left, right));
    }
}
