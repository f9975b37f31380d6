"""What the tests ask of a page."""


def picture_widths(scope):
    """Loads every picture in the scope. One that does not load fails the test."""
    return scope.locator("img").evaluate_all(
        """(images) => Promise.all(images.map(async (image) => {
            image.loading = "eager";
            await image.decode();
            return image.naturalWidth;
        }))"""
    )


def style(locator, name):
    return locator.evaluate("(element, name) => getComputedStyle(element)[name]", name)


def overflows(page):
    return page.evaluate("document.documentElement.scrollWidth > innerWidth")
