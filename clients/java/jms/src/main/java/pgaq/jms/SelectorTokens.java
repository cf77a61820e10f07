package pgaq.jms;

import jakarta.jms.InvalidSelectorException;
import java.math.BigDecimal;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.Locale;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Splits a message selector into tokens. */
final class SelectorTokens {
    enum Type { SYMBOL, IDENTIFIER, STRING, NUMBER, END }

    /** A keyword is a symbol in upper case, a string has lost its quotes, and a number is in plain decimal. */
    record Token(Type type, String text) {
    }

    private static final Set<String> KEYWORDS =
            Set.of("NULL", "TRUE", "FALSE", "NOT", "AND", "OR", "BETWEEN", "LIKE", "IN", "IS", "ESCAPE");
    private static final Pattern TOKEN = Pattern.compile("""
            \\G\\s*+(?: '(?<string> (?:[^'\\x00]++|'')*+ )'
                   | (?<fraction> (?:\\d+\\.\\d*|\\.\\d+)(?:[eE][-+]?\\d+)?[fFdD]? | \\d+[eE][-+]?\\d+[fFdD]?
                                | \\d+[fFdD] )
                   | (?<whole> 0[xX]\\p{XDigit}+ | \\d+ )[lL]?
                   | (?<word> \\p{javaJavaIdentifierStart}[\\p{javaJavaIdentifierPart}&&[^\\p{Cc}]]* )
                   | (?<symbol> <> | <= | >= | [-+*/=<>(),] )
                   | \\z )""", Pattern.COMMENTS);
    private static final int HEXADECIMAL = 16;
    private static final int OCTAL = 8;

    private SelectorTokens() {
    }

    static Deque<Token> of(String selector) throws InvalidSelectorException {
        Deque<Token> tokens = new ArrayDeque<>();
        Matcher matcher = TOKEN.matcher(selector);
        int position = 0;
        while (tokens.isEmpty() || tokens.getLast().type() != Type.END) {
            if (!matcher.find()) {
                throw new InvalidSelectorException("the selector cannot be read from position " + (position + 1));
            }
            try {
                tokens.add(token(matcher));
            } catch (NumberFormatException e) {
                throw new InvalidSelectorException("the selector's number " + matcher.group().strip() + " is invalid");
            }
            position = matcher.end();
        }
        return tokens;
    }

    private static Token token(Matcher match) {
        if (match.group("string") != null) {
            return new Token(Type.STRING, match.group("string").replace("''", "'"));
        } else if (match.group("fraction") != null) {
            // The decimal point says that a division by it is no division of whole numbers.
            BigDecimal number = BigDecimal.valueOf(Double.parseDouble(match.group("fraction")));
            return new Token(Type.NUMBER, number.setScale(Math.max(number.scale(), 1)).toPlainString());
        } else if (match.group("whole") != null) {
            return new Token(Type.NUMBER, whole(match.group("whole")));
        } else if (match.group("word") != null) {
            String upper = match.group("word").toUpperCase(Locale.ROOT);
            return KEYWORDS.contains(upper)
                    ? new Token(Type.SYMBOL, upper) : new Token(Type.IDENTIFIER, match.group("word"));
        } else if (match.group("symbol") != null) {
            return new Token(Type.SYMBOL, match.group("symbol"));
        }
        return new Token(Type.END, "the end");
    }

    /** As Java reads a literal of type long. */
    private static String whole(String digits) {
        if (digits.regionMatches(true, 0, "0x", 0, 2)) {
            return "(" + Long.parseUnsignedLong(digits.substring(2), HEXADECIMAL) + ")";
        } else if (digits.startsWith("0")) {
            return "(" + Long.parseUnsignedLong(digits, OCTAL) + ")";
        }
        return Long.toUnsignedString(Long.parseUnsignedLong(digits));
    }
}
