// How Kettle's steps lay out text.

class KettleText {
    // Cut or padded to the length.
    static String fitted(String text, int length) {
        if (text == null) return null;
        return (text + " ".repeat(length)).substring(0, length);
    }

    // In quotes if it holds the separator or the quote.
    static String enclosed(String text, String separator, String quote) {
        if (text == null) return "";
        if (!text.contains(separator) && !text.contains(quote)) return text;
        return quote + text.replace(quote, quote + quote) + quote;
    }
}
