package pgaq.jms;

import jakarta.jms.InvalidSelectorException;
import jakarta.jms.Message;
import java.util.Objects;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** A message selector, as a condition for a dequeue or as a rule for a subscriber. */
final class Selector {
    static final Selector NONE = new Selector(null);

    private static final Pattern ONLY_CORRELATION =
            Pattern.compile("\\s*+JMSCorrelationID\\s*+=\\s*+'([^'\\x00]*+)'\\s*+");

    private final String text;

    private Selector(String text) {
        this.text = text;
    }

    static Selector of(String text) {
        return text == null || text.isBlank() ? NONE : new Selector(text);
    }

    /** A string as SQL. It reads the same whatever {@code standard_conforming_strings} says. */
    static String literal(String value) {
        return "e'" + value.replace("\\", "\\\\").replace("'", "''") + "'";
    }

    /** Null if there is no selector, as with the methods below. */
    String text() {
        return text;
    }

    /** A pattern for {@code correlation} if the selector asks for nothing else. That finds a reply by an index. */
    String correlationPattern() {
        Matcher matcher = ONLY_CORRELATION.matcher(Objects.requireNonNullElse(text, ""));
        return matcher.matches() ? matcher.group(1).replaceAll("[%_\\\\]", "\\\\$0") : null;
    }

    String condition(QueueInfo queue) throws InvalidSelectorException {
        Format format = queue.format();
        return text == null ? null : SelectorParser.toSql(text, name -> switch (name) {
            case "JMSMessageID" -> new Term(Term.Type.STRING, queue.ids().sql());
            case Headers.DELIVERY_COUNT -> new Term(Term.Type.NUMBER, "attempt::numeric");
            case Headers.GROUP -> orElse(property(format, name), "to_jsonb(key)");
            default -> field(format, name, "enqueued_at");
        });
    }

    /** A rule is applied while the message is enqueued, and sees only its content. */
    String rule(Format format) throws InvalidSelectorException {
        return text == null ? null : SelectorParser.toSql(text, name -> switch (name) {
            case "JMSMessageID" -> throw new InvalidSelectorException("a topic's selector cannot use JMSMessageID");
            case Headers.DELIVERY_COUNT -> new Term(Term.Type.NUMBER, "1::numeric");
            default -> field(format, name, "now()");
        });
    }

    private static Term field(Format format, String name, String enqueuedAt) {
        return switch (name) {
            case "JMSCorrelationID" -> new Term(Term.Type.STRING, "correlation");
            case "JMSPriority" -> new Term(Term.Type.NUMBER, "greatest(0, least(" + Row.HIGHEST_PRIORITY + ", "
                    + Message.DEFAULT_PRIORITY + " - priority::numeric))");
            case Headers.DELIVERY_MODE -> orElse(property(format, name), "to_jsonb('PERSISTENT'::text)");
            case Headers.TIMESTAMP ->
                orElse(property(format, name), "to_jsonb(floor(extract(epoch from " + enqueuedAt + ") * 1000))");
            default -> property(format, name);
        };
    }

    private static Term property(Format format, String name) {
        return new Term(Term.Type.PROPERTY, "nullif(" + format.propertySql(name) + ", 'null')");
    }

    private static Term orElse(Term property, String otherwise) {
        return new Term(Term.Type.PROPERTY, "coalesce(" + property.sql() + ", " + otherwise + ")");
    }
}
