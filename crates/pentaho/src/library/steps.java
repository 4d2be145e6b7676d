// What Kettle's steps compute, stated with primitives. The quirks are theirs.

class KettleSteps {
    // Each run of letters starts with a capital, and goes on in lower case.
    static String initCap(String text) {
        if (text == null) return null;
        String result = "";
        boolean starts = true;
        for (int at = 0; at < text.length(); at++) {
            String letter = text.substring(at, at + 1);
            result += starts ? letter.toUpperCase() : letter.toLowerCase();
            starts = !letter.matches("[\\p{L}\\p{Nd}_]");
        }
        return result;
    }
}
