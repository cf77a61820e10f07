package pgaq.jms;

import java.util.Locale;

/** The kinds of body that a message can have. */
enum Kind {
    NONE, TEXT, BYTES, MAP, STREAM, OBJECT;

    static Kind named(String label) {
        return valueOf(label.toUpperCase(Locale.ROOT));
    }

    /** Its name in a stored message. */
    String label() {
        return name().toLowerCase(Locale.ROOT);
    }
}
