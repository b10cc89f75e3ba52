"""A real browser, for the tests and the benchmark of the report's pages."""

import os
import shutil

from selenium import webdriver
from selenium.webdriver.chrome.service import Service
from selenium.webdriver.support.wait import WebDriverWait


def chromium():
    options = webdriver.ChromeOptions()
    for flag in ("--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking",
                 "--disable-component-update", "--disable-sync", "--window-size=1280,900",
                 *["--no-sandbox"] * (os.geteuid() == 0)):
        options.add_argument(flag)
    options.set_capability("goog:loggingPrefs", {"browser": "SEVERE"})
    return webdriver.Chrome(service=Service(shutil.which("chromedriver")), options=options)


def settle(driver):
    """Waits until the explorers have their jobs, and have drawn what they were asked for."""
    WebDriverWait(driver, 60, 0.05).until(lambda _: not driver.find_elements("css selector", "[aria-busy=true]"))
    driver.execute_async_script("requestAnimationFrame(() => requestAnimationFrame(arguments[0]))")


def open_explorer(driver, report, is_phone=False):
    if is_phone:
        driver.execute_cdp_cmd("Emulation.setDeviceMetricsOverride",
                               {"width": 390, "height": 844, "deviceScaleFactor": 3, "mobile": True})
        driver.execute_cdp_cmd("Emulation.setTouchEmulationEnabled", {"enabled": True})
    driver.get(report.as_uri())
    driver.execute_script("explorer.scrollIntoView({block: 'center'})")
    settle(driver)
